"""The daemon against a standard MQTT 5 broker that we did not write."""

import signal

import pytest

from support.app import fails
from support.mosquitto import Mosquitto


@pytest.fixture
def device(app, mosquitto):
    app.sign_in(**mosquitto.account())
    return app


@pytest.mark.parametrize("listener", ["ws_url", "mqtt_url"])
def test_a_message_arrives_with_its_properties(app, mosquitto, listener):
    app.sign_in(**mosquitto.account(url=getattr(mosquitto, listener)))
    app.subscribe("door")
    mosquitto.publish(
        *("door", "open"),
        *("-D", "publish", "content-type", "text/plain"),
        *("-D", "publish", "user-property", "floor", "2"),
        *("-D", "publish", "user-property", "floor", "3"),
    )

    (message,) = app.take()
    assert (message.topic, message.text, message.qos) == ("door", "open", 1)
    assert message.extra == {
        "content-type": "text/plain",
        "user-properties": [("floor", "2"), ("floor", "3")],
    }
    mosquitto.process.wait_for_log("Received PUBACK from device-")


def test_a_wrong_password_is_refused_until_it_is_mended(app, mosquitto):
    app.sign_in(**mosquitto.account() | {"password": "guess"})
    with fails("NotAuthorized"):
        app.subscribe("door")
    assert app.status()["state"] == "needs-credential"

    app.sign_in(**mosquitto.account())
    assert app.subscribe("door") == ["door"]


def test_space_around_a_password_is_part_of_it(desktop, app):
    mosquitto = Mosquitto(desktop, users={"device": "pass word"})
    app.sign_in(**mosquitto.account() | {"password": "pass word "})
    with fails("NotAuthorized"):
        app.subscribe("door")

    app.sign_in(**mosquitto.account() | {"username": " device\n"})
    assert app.subscribe("door") == ["door"]


def test_a_wrong_password_beside_a_right_one_gets_nothing(daemon, device, mosquitto):
    device.subscribe("door")
    other = daemon.app("org.example.Other")
    other.sign_in(**mosquitto.account() | {"password": "guess"})
    with fails("NotAuthorized"):
        other.subscribe("door")

    mosquitto.publish("door", "open")
    assert device.take_texts() == ["open"]
    assert other.inbox() == []


def test_a_user_name_has_no_own_topic(device):
    with fails("InvalidArgument"):
        device.subscribe()


def test_wildcards_route_to_the_apps_that_match(daemon, device, mosquitto):
    everything = daemon.app("org.example.Logger")
    everything.sign_in(**mosquitto.account())
    device.subscribe("home/+/door")
    everything.subscribe("home/#")

    topics = ["home", "home/hall/lamp", "home/hall/door/bell", "home//door", "home/hall/door"]
    for number, topic in enumerate(topics):
        mosquitto.publish(topic, f'{{"messageId": "{number}"}}')

    assert [m.topic for m in everything.take(5)] == topics
    assert [m.topic for m in device.take(2)] == topics[3:]


def test_overlapping_filters_of_one_app_give_one_entry(device, mosquitto):
    device.subscribe("home/#", "home/+", "home/door", "end")
    mosquitto.publish("home/door", '{"messageId": "1"}')
    mosquitto.publish("end", "end")
    assert [m.topic for m in device.take(2)] == ["home/door", "end"]


def test_the_broker_queues_while_the_daemon_is_down(daemon, device, mosquitto):
    device.subscribe("door")
    daemon.stop()
    sent = [f"knock {n}" for n in range(8)]
    for text in sent:
        mosquitto.publish("door", text)
    daemon.start()
    assert device.take_texts(8) == sent


def test_a_retained_message_comes_once_not_at_each_start(daemon, device, mosquitto):
    mosquitto.publish("door", "retained", "--retain")
    device.subscribe("door")
    assert device.take_texts() == ["retained"]
    mosquitto.process.wait_for_log("Received PUBACK from device-")
    daemon.restart()
    device.subscribe("door")
    mosquitto.publish("door", "live")
    assert device.take_texts() == ["live"]


def test_what_comes_while_the_password_is_wrong_is_not_lost(device, mosquitto):
    device.subscribe("door")
    device.sign_in(**mosquitto.account() | {"password": "guess"})
    device.wait_for_state("needs-credential")
    mosquitto.publish("door", "open")
    device.sign_in(**mosquitto.account())
    assert device.take_texts() == ["open"]


def test_a_topic_dropped_while_offline_is_not_delivered(daemon, device, mosquitto):
    device.subscribe("door", "lamp")
    daemon.stop()
    mosquitto.publish("lamp", "on")
    mosquitto.publish("door", "open")
    mosquitto.process.send_signal(signal.SIGSTOP)
    daemon.start()
    device.unsubscribe("lamp")
    mosquitto.process.send_signal(signal.SIGCONT)
    assert device.take_texts() == ["open"]


def test_a_restarted_broker_is_asked_for_the_topics_again(device, mosquitto):
    device.subscribe("door")
    mosquitto.stop()
    device.wait_for_state("offline")
    mosquitto.start()
    mosquitto.process.wait_for_log("Sending SUBACK")

    mosquitto.publish("door", "open")
    assert device.take_texts() == ["open"]


def test_without_retry_a_message_comes_at_qos_0(device, mosquitto):
    device.subscribe("door", retry=False)
    mosquitto.publish("door", "open", qos=2)
    assert device.take()[0].qos == 0


def test_overlapping_filters_give_each_app_one_copy(device, mosquitto, join):
    device.subscribe("home/#")
    door = join("Door", "home/door", account=mosquitto.account())
    both = join("Both", "home/door", "home/+", "home/#", account=mosquitto.account())
    texts = ["open", "open", "end"]
    for text in texts:
        mosquitto.publish("home/door", text)
    mosquitto.publish("home/door", "last")

    for app in (device, door, both):
        assert app.take_texts(4) == [*texts, "last"]


def test_a_retained_message_goes_only_to_the_app_that_is_new(device, mosquitto, join):
    mosquitto.publish("home/door", "open", "--retain")
    device.subscribe("home/#")
    door = join("Door", "home/door", account=mosquitto.account())
    mosquitto.publish("home/door", "shut")
    assert device.take_texts(2) == door.take_texts(2) == ["open", "shut"]


@pytest.fixture
def lasting(desktop):
    """A Mosquitto whose sessions outlive it, so that it can be stopped to take a device offline."""
    folder = desktop.folder("sessions")
    return Mosquitto(desktop, extra=f"persistence true\npersistence_location {folder}/")


@pytest.mark.parametrize("noisy", ["noisy", "noisy/#"])
def test_a_topic_dropped_while_offline_leaves_the_session(daemon, app, lasting, noisy):
    app.sign_in(**lasting.account())
    app.subscribe(noisy, "wanted")
    lasting.stop()
    app.wait_for_state("offline")
    app.unsubscribe(noisy)
    app.subscribe("wanted", wait=False)
    daemon.stop()
    lasting.start()
    daemon.start()
    lasting.process.wait_for_log("Sending UNSUBACK")

    lasting.publish("noisy", "unwanted")
    lasting.publish("wanted", "yes")
    assert app.take_texts() == ["yes"]
    assert "Sending PUBLISH" not in "".join(
        line for line in lasting.process.log.splitlines() if "'noisy'" in line
    )


def test_the_topic_of_an_app_that_signed_out_offline_goes_with_its_next_message(
    daemon, lasting, join
):
    kept = join("Kept", "wanted", account=lasting.account())
    gone = join("Gone", "noisy", account=lasting.account())
    lasting.stop()
    kept.wait_for_state("offline")
    gone.sign_out()
    daemon.stop()
    lasting.start()
    daemon.start()

    lasting.publish("noisy", "unwanted")
    lasting.process.wait_for_log("Sending UNSUBACK")
    assert kept.inbox() == []


def test_a_message_queued_for_a_replaced_filter_arrives(daemon, app, lasting):
    app.sign_in(**lasting.account())
    app.subscribe("home/#")
    lasting.stop()
    app.wait_for_state("offline")
    app.set_subscriptions("home/door", wait=False)
    daemon.stop()
    lasting.start()
    lasting.publish("home/door", "open")
    daemon.start()
    assert app.take_texts() == ["open"]
