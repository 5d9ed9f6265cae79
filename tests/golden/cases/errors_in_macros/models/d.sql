select {{ forever(1) }}
