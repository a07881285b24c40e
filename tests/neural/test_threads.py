from threadpoolctl import threadpool_info, threadpool_limits

from seasoned.neural.threads import one_thread


def fewest_threads():
    return min(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")


def test_the_users_threads_come_back_when_the_last_of_two_overlapping_calls_ends():
    with threadpool_limits(2, "blas"):
        first, second = one_thread(), one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = fewest_threads()
        second.__exit__(None, None, None)
        assert (during, fewest_threads()) == (1, 2)
