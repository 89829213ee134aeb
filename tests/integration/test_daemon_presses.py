"""A press is handed to one caller at a time."""

import pytest

from support.app import fails
from support.notifications import match, set_actions
from support.waiting import until

OWN = "users/alice"


@pytest.fixture
def shop(join):
    app = join(inbox=False)
    set_actions(app, "", {"id": "pay", "label": "Pay"})
    return app


@pytest.fixture
def press(shop, broker, notifications):
    """Presses the button of a new notification."""

    def pressed():
        count = len(notifications.shown) + 1
        broker.push(OWN, title=f"Bill {count}")
        notifications.wait_for(count)
        notifications.press(notifications.shown[-1], "Pay")

    return pressed


@pytest.fixture
def entry(shop, press):
    """A press that nobody holds."""
    press()
    return until(shop.inbox)[0]


def wait(reader, **options):
    call = reader.begin_receive(**options)
    reader.status()  # The call before it has arrived.
    return call


def ids(call):
    return [fields[0] for fields in call.result()]


def test_only_its_holder_gets_it_again(daemon, shop, entry):
    holder, other = daemon.app(), daemon.app()
    assert holder.receive() == holder.receive() == [entry]
    assert other.receive(timeout=1) == other.receive(timeout=0, acknowledge=True) == []
    assert other.inbox() == [entry]


def test_one_of_two_waiting_calls_gets_it(daemon, shop, press):
    first, second = daemon.app(), daemon.app()
    calls = [wait(first), wait(second)]
    press()
    taken = ids(calls[0])
    second.status()
    assert not calls[1].done()
    first.bus.close()
    assert ids(calls[1]) == taken


def test_it_goes_to_a_call_whose_after_is_past_it(daemon, shop, entry):
    holder, other = daemon.app(), daemon.app()
    holder.receive()
    call = wait(other, after=entry.id + 10)
    holder.bus.close()
    assert ids(call) == [entry.id]
    assert other.receive(after=entry.id + 10, timeout=1) == shop.receive(timeout=1) == []


def test_one_that_was_acknowledged_goes_to_nobody(daemon, broker, shop, entry):
    holder = daemon.app()
    holder.acknowledge(holder.receive()[0].id)
    holder.bus.close()
    shop.subscribe(inbox=True)
    broker.publish(OWN, "later")
    assert [message.text for message in shop.receive()] == ["later"]


def test_it_does_not_hide_the_entries_behind_it(daemon, broker, shop, entry):
    daemon.app().receive()
    shop.subscribe(inbox=True)
    broker.publish(OWN, "later")
    broker.wait_acknowledged()
    assert [message.text for message in shop.receive(limit=1)] == ["later"]


def test_the_option_says_outright_whether_a_call_takes_it(daemon, shop, entry):
    assert shop.receive(timeout=1, presses=False) == shop.receive(timeout=0, presses=False) == []
    holder = daemon.app()
    assert holder.receive(timeout=0, presses=True) == [entry]
    assert shop.receive(timeout=0, presses=True) == []


def test_a_call_that_leaves_presses_out_does_not_stand_for_the_app(shop, press, signals):
    wait(shop, presses=False)
    press()
    until(lambda: ("MessagesAvailable", shop.id) in signals)


@pytest.mark.parametrize("is_given_up", [False, True])
def test_a_call_takes_only_the_presses_that_it_selects(daemon, shop, entry, is_given_up):
    reading = {"timeout": 0, "presses": True}
    if is_given_up:
        holder = daemon.app()
        holder.receive()
        holder.bus.close()
        reading["after"] = entry.id
    picky = daemon.app()
    for selection in (
        match(press_topics=["news", "users/bob"]),
        match(press_topics=[]),
        match(press_topics=[OWN]) | {"presses_after": entry.id},
    ):
        assert picky.receive(**reading, **selection) == []
    wanted = match(press_topics=["news", "users/+"]) | {"presses_after": entry.id - 1}
    assert shop.receive(**reading | {"timeout": -1}, **wanted) == [entry]


def test_a_bad_selection_is_refused(shop):
    with fails("InvalidArgument", "“a#” is not a topic"):
        shop.receive(**match(press_topics=["a#"]))
    with fails("LimitExceeded", "press-topics", "2000"):
        shop.receive(**match(press_topics=list(map(str, range(2001)))))
