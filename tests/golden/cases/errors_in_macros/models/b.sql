select {{ rate('tip') }}
