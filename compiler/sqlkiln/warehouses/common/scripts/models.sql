{# Follows setup.sql, where a warehouse's scripts must know the relations that later steps define anew. #}
