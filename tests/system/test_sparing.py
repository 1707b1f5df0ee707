from bot.system.sparing import Sparing


def test_a_function_rests_a_hundred_times_as_long_as_it_took(monkeypatch):
    now = [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])

    def work():
        now[0] += 2
        return now[0]

    sparing, answers = Sparing(work), []
    for now[0] in 0, 199, 200:
        answers.append(sparing())
    assert answers == [2, 2, 202]
