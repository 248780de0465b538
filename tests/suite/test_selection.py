from scrimmage.suite.selection import Selection, select
from tests.support.suites import made


def test_selection():
    tests = [
        made("base"),
        made("Alpha", tags=["smoke"], category="recovery", dependencies=["base"]),
        made("beta", tags=["slow"], priority="high"),
    ]

    def chosen(**fields):
        return [test.scenario.id for test in select(tests, Selection(**fields))]

    assert chosen(keywords=["ALPH"]) == chosen(categories=["Recovery"]) == ["base", "Alpha"]
    assert chosen(tags=["smoke", "slow"], priorities=["high"]) == chosen(ids=["beta"]) == ["beta"]
    assert chosen(ids=["bet"]) == []
