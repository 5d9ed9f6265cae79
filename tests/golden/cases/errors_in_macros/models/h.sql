{% for n in range(10 ** 9) %}{% endfor %}
