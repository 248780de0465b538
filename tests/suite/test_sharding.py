from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scrimmage.suite.sharding import shard_of
from tests.support.suites import made


@settings(derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.none() | st.integers(0, 20), max_size=12), st.integers(1, 5))
def test_shards_share_out_every_test_and_keep_dependants_together(needs, total):
    tests = [made(f"t{n}", dependencies=[f"t{need % n}"] if n and need else []) for n, need in enumerate(needs)]
    shards = [shard_of(tests, index, total) for index in range(1, total + 1)]
    assert sorted(test.scenario.id for shard in shards for test in shard) == sorted(test.scenario.id for test in tests)
    for index, shard in enumerate(shards, 1):
        assert {id for test in shard for id in test.scenario.dependencies} <= {test.scenario.id for test in shard}
        assert shard_of(tests[::-1], index, total) == shard[::-1]
