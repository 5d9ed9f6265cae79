select {{ modules.datetime.date.today().year }}
