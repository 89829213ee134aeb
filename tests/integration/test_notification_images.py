"""The image of a notification: where it may come from, and what it may delay."""

from pathlib import Path

import pytest

from support.shop import TOPIC, ImageServer
from support.waiting import until


@pytest.fixture
def web(desktop):
    return ImageServer(desktop)


def make_https_server(desktop, name):
    pair = (desktop.root / f"{name}.pem", desktop.root / f"{name}.key")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=" + name
    files = ["-out", pair[0], "-keyout", pair[1]]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    desktop.run("openssl", *request.split(), *files, *names).check_returncode()
    return ImageServer(desktop, tls=pair), pair[0]


def image_of(shown):
    uri = shown.hints.get("image-path")
    return uri and Path(uri.removeprefix("file://"))


def test_an_image_is_private_and_goes_at_sign_out(desktop, broker, notifications, join, web):
    shop = join()
    broker.push(TOPIC, title="Sale", image=f"{web.url}/sale.png")
    image = image_of(notifications.wait_for()[0])
    assert image.read_bytes() == web.image
    assert image.is_relative_to(desktop.cache_home / "push-relay")
    assert image.stat().st_mode & 0o777 == 0o600
    shop.sign_out()
    until(lambda: not image.exists())


def test_a_failure_costs_only_the_image(daemon, broker, notifications, join, web):
    join()
    for url in (f"{web.url}/gone", f"{web.url}/slow", "picture.png?token=secret", "http://a b/"):
        broker.push(TOPIC, title="Sale", image=url)
    assert [image_of(shown) for shown in notifications.wait_for(4)] == [None] * 4
    assert "secret" not in daemon.log


def test_an_image_on_the_api_host_is_fetched_from_the_endpoint(
    desktop, stopped_daemon, broker, notifications
):
    api, certificate = make_https_server(desktop, "api")
    stopped_daemon.configure(ca_file=certificate)
    shop = stopped_daemon.start().app()
    shop.sign_in(**broker.account(), endpoint=f"{api.url}/v1")
    shop.subscribe()
    path = "/v1/storage/buckets/b/files/f/push?jwt=a%2Bb"
    broker.push(TOPIC, title="Sale", image=f"http://127.0.0.1{path}")
    assert image_of(notifications.wait_for()[0]).read_bytes() == api.image
    assert api.requests == [path]


def test_a_slow_image_holds_up_no_other_and_replaces_no_newer(broker, notifications, join, web):
    join()
    broker.push(TOPIC, title="Old", tag="order", image=f"{web.url}/slow")
    until(lambda: web.requests)
    broker.push(TOPIC, title="New", tag="order")
    until(lambda: [shown for shown in notifications.shown if shown.summary == "New"])
    web.released.set()
    broker.push(TOPIC, title="Last", image=f"{web.url}/slow")
    until(lambda: notifications.shown[-1].summary == "Last")
    assert [shown.summary for shown in notifications.visible.values()] == ["New", "Last"]


def test_a_secure_account_takes_trusted_https_alone(
    desktop, stopped_daemon, make_broker, notifications, web
):
    broker = make_broker(tls=True)
    trusted, certificate = make_https_server(desktop, "trusted")
    untrusted, _ = make_https_server(desktop, "untrusted")
    certificate.write_text(certificate.read_text() + broker.ca_file.read_text())
    stopped_daemon.configure(ca_file=certificate)
    shop = stopped_daemon.start().app()
    shop.sign_in(**broker.account())
    shop.subscribe()

    urls = {
        "trusted": f"{trusted.url}/to/{trusted.url}/image",
        "untrusted": f"{untrusted.url}/image",
        "plain": f"{web.url}/image",
        "redirected to plain": f"{trusted.url}/to/{web.url}/image",
    }
    for count, (title, url) in enumerate(urls.items(), 1):
        broker.push(TOPIC, title=title, image=url)
        notifications.wait_for(count)
    assert [shown.summary for shown in notifications.shown if image_of(shown)] == ["trusted"]
    assert web.requests == untrusted.requests == []
