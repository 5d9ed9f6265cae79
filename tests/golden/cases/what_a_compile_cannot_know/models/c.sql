select '{{ env_var('API_TOKEN') | upper }}'
