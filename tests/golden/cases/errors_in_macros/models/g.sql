select {{ 'x' * 10 ** 12 }}
