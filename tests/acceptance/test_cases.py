import pytest

from support.cases import MODES, CaseRun, load_cases

ENGINES = {"duckdb": "duck", "postgres": "postgres"}
RUNS = [
    pytest.param(case, engine, mode, id=f"{case['name']}-{engine}-{mode}")
    for case in load_cases()
    for engine in case.get("engines", ENGINES)
    for mode in case.get("modes", MODES)
]


@pytest.mark.parametrize(("case", "engine", "mode"), RUNS)
def test_case(case, engine, mode, tmp_path, request):
    CaseRun(tmp_path, request.getfixturevalue(ENGINES[engine]), mode).play(case)
