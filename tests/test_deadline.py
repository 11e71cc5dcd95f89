from concurrent.futures import ThreadPoolExecutor

from symmle.deadline import within


def stubborn():
    while True:
        try:
            sum(range(100))
        except Exception:  # as SymPy's own loops do
            continue


def test_a_finished_call_gives_its_result():
    assert within(5, lambda: 7) == 7


def test_an_endless_call_is_stopped_in_any_thread():
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(within, 0.05, stubborn).result(timeout=30) is None


def test_an_outer_deadline_passes_through_an_inner_one():
    assert within(0.05, lambda: [within(60, stubborn)]) is None
