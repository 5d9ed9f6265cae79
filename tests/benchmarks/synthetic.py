"""A synthetic dbt project of any size.

The project builds on DuckDB from its own seeds. It has staging, intermediate and mart
layers, every materialization, macros, loops, doc blocks and two or three tests a model.
No two models have the same text. The same arguments give the same bytes.
"""

import random
from dataclasses import dataclass
from pathlib import Path

WORDS = [
    "amount",
    "price",
    "cost",
    "tax",
    "fee",
    "margin",
    "weight",
    "score",
    "units",
    "rebate",
    "credit",
    "refund",
    "volume",
    "rate",
]
STATUSES = ["new", "paid", "shipped", "returned"]
MODELS_PER_FOLDER = 25

PROJECT = """\
name: bench
version: "1.0.0"
profile: bench
vars:
  floor: 0
  statuses: [new, paid, shipped, returned]
models:
  bench:
    staging: {+materialized: view}
    intermediate: {+materialized: table}
    marts: {+materialized: table, +schema: marts}
"""
PROFILES = """\
bench:
  target: dev
  outputs:
    dev: {type: duckdb, path: bench.duckdb, schema: main, threads: 2}
"""
MACROS = """\
{% macro money(column, scale=2) -%}
    cast({{ column }} / 100.0 as numeric(16, {{ scale }}))
{%- endmacro %}

{% macro row_key(columns) -%}
    md5({% for c in columns %}coalesce(cast({{ c }} as {{ dbt.type_string() }}), '-')
    {%- if not loop.last %} || '|' || {% endif %}{% endfor %})
{%- endmacro %}
"""


@dataclass
class Model:
    """Every model has id, status and updated_at, and its own measures."""

    name: str
    measures: list[str]


def pick_measures(rng: random.Random, tag: str) -> list[str]:
    return [f"{word}_{tag}" for word in rng.sample(WORDS, rng.randint(5, 10))]


def seed_csv(rng: random.Random, seed: Model) -> str:
    lines = [",".join(["id", "status", "updated_at", *seed.measures])]
    for row in range(1, 21):
        numbers = [str(rng.randint(1, 9999)) for _ in seed.measures]
        lines.append(",".join([str(row), rng.choice(STATUSES), f"2024-03-{row:02} 10:00:00", *numbers]))
    return "\n".join(lines) + "\n"


def staging_sql(rng: random.Random, model: Model, seed: Model) -> str:
    columns = ",\n".join(f"        {{{{ money('{rng.choice(seed.measures)}') }}}} as {name}" for name in model.measures)
    return f"""\
with source as (
    select * from {{{{ ref('{seed.name}') }}}}
),

renamed as (
    select
        id,
        lower(trim(status)) as status,
        cast(updated_at as timestamp) as updated_at,
{columns}
    from source
    where id > {{{{ var('floor') }}}}
)

select * from renamed
"""


def joined_sql(rng: random.Random, model: Model, parents: list[Model], kind: str) -> str:
    def measure() -> str:
        index = rng.randrange(len(parents))
        return f"p{index}.{rng.choice(parents[index].measures)}"

    def expression() -> str:
        return rng.choice(
            [
                f"coalesce({measure()}, 0) + coalesce({measure()}, 0)",
                f"case when p0.status = 'paid' then {measure()} else {rng.randint(0, 99)} end",
                f"max({measure()}) over (partition by p0.status order by p0.id)",
                measure(),
            ]
        )

    config = {
        "plain": "",
        "ephemeral": "{{ config(materialized='ephemeral') }}\n\n",
        "incremental": "{{ config(materialized='incremental', unique_key='id') }}\n\n",
    }[kind]
    imports = "".join(f"p{i} as (\n    select * from {{{{ ref('{p.name}') }}}}\n),\n\n" for i, p in enumerate(parents))
    columns = ",\n".join(f"        cast({expression()} as numeric(28, 2)) as {name}" for name in model.measures)
    joins = "".join(f"\n    left join p{i} on p0.id = p{i}.id" for i in range(1, len(parents)))
    new_rows = (
        "{% if is_incremental() %}\nwhere updated_at >= (select max(updated_at) from {{ this }})\n{% endif %}\n"
        if kind == "incremental"
        else ""
    )
    return f"""\
{config}with {imports}joined as (
    select
        p0.id,
        p0.status,
        p0.updated_at,
        {{{{ row_key(['p0.id', 'p0.status']) }}}} as row_key,
        {{% for status in var('statuses') -%}}
        p0.status = '{{{{ status }}}}' as is_{{{{ status }}}},
        {{% endfor %}}
{columns}
    from p0{joins}
)

select * from joined
{new_rows}"""


def properties(rng: random.Random, model: Model) -> str:
    status_test = f"\n        data_tests:\n          - accepted_values: {{arguments: {{values: {STATUSES}}}}}"
    measures = "".join(
        f"      - name: {name}\n        description: The {name.split('_')[0]} in dollars.\n" for name in model.measures
    )
    return f"""\
  - name: {model.name}
    description: One row for each id in {model.name}.
    columns:
      - name: id
        data_tests: [unique, not_null]
      - name: status
        description: "{{{{ doc('status') }}}}"{status_test if rng.random() < 0.3 else ""}
{measures}"""


def project_files(count: int, rng: random.Random) -> dict[str, str]:
    files = {
        "dbt_project.yml": PROJECT,
        "profiles.yml": PROFILES,
        "macros/common.sql": MACROS,
        "models/docs.md": "{% docs status %}\nWhere the order stands.\n{% enddocs %}\n",
    }
    seeds = [Model(f"raw_{i}", pick_measures(rng, f"r{i}")) for i in range(max(2, count // 100))]
    for seed in seeds:
        files[f"seeds/{seed.name}.csv"] = seed_csv(rng, seed)

    readable: list[Model] = []
    for i in range(count):
        layer = "staging" if i < max(3, count * 0.3) else "intermediate" if i < count * 0.7 else "marts"
        model = Model(f"{layer[:3]}_{i:05}", pick_measures(rng, str(i)))
        if layer == "staging":
            sql = staging_sql(rng, model, rng.choice(seeds))
        else:
            special = "ephemeral" if layer == "intermediate" else "incremental"
            kind = special if rng.random() < 0.15 else "plain"
            sql = joined_sql(rng, model, rng.sample(readable, rng.randint(2, 3)), kind)
        folder = f"models/{layer}/g{i // MODELS_PER_FOLDER:03}"
        files[f"{folder}/{model.name}.sql"] = sql
        files.setdefault(f"{folder}/_models.yml", "version: 2\nmodels:\n")
        files[f"{folder}/_models.yml"] += properties(rng, model)
        readable.append(model)
    return files


def write_project(folder: Path, models: int, seed: int = 1) -> Path:
    return write_files(folder, project_files(models, random.Random(seed)))


def write_files(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder
