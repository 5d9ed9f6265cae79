select '{{ env_var('REGION_THAT_IS_NOT_SET') }}'
