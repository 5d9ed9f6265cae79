"""Projects of the shapes that turn a careless compiler quadratic, or worse."""

from benchmarks.synthetic import PROFILES

BASE = {"dbt_project.yml": "name: bench\nprofile: bench\n", "profiles.yml": PROFILES}


def chain(length):
    links = {f"models/m{n}.sql": f"select id + 1 as id, name from {{{{ ref('m{n - 1}') }}}}" for n in range(1, length)}
    return BASE | {"models/m0.sql": "select 1 as id, 'x' as name"} | links


def diamonds(depth):
    ephemeral = "{{ config(materialized='ephemeral') }} "
    files = {"models/top0.sql": "select 1 as id", "models/last.sql": f"select * from {{{{ ref('top{depth}') }}}}"}
    for n in range(1, depth + 1):
        for side in ("left", "right"):
            files[f"models/{side}{n}.sql"] = f"{ephemeral}select id from {{{{ ref('top{n - 1}') }}}}"
        files[f"models/top{n}.sql"] = (
            f"{ephemeral}select id from {{{{ ref('left{n}') }}}} join {{{{ ref('right{n}') }}}} using (id)"
        )
    return BASE | files


def wide(columns):
    listed = "{% for c in adapter.get_columns_in_relation(ref('wide')) %}cast({{ c.name }} as {{ c.data_type }}) as {{ c.name }}, {% endfor %}"
    return BASE | {
        "models/wide.sql": "select " + ",\n".join(f"{n} as c{n}" for n in range(columns)),
        "models/again.sql": f"select {listed} 1 as last from {{{{ ref('wide') }}}}",
    }


def sources(count):
    tables = "".join(f"      - name: t{n}\n        columns: [{{name: id}}]\n" for n in range(count))
    model = "select * from {{ source('raw', 't0') }}"
    return BASE | {"models/sources.yml": f"sources:\n  - name: raw\n    tables:\n{tables}", "models/m.sql": model}


def seed(rows):
    lines = (f"{n},name {n},{n % 997}.25,2024-03-{n % 28 + 1:02},{'true' if n % 3 else 'false'}\n" for n in range(rows))
    return BASE | {"seeds/rows.csv": "id,name,amount,day,is_paid\n" + "".join(lines)}
