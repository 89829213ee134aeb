"""A real notification server on a virtual screen."""

import shlex
import subprocess

import pytest

from support.notifications import NAME
from support.shop import TOPIC, ImageServer, install_app, run_app
from support.waiting import until

DUNSTRC = r"""
[global]
font = DejaVu Sans 11
format = "<small>%a</small>\n<b>%s</b>\n%b"
markup = full
width = 440
origin = top-left
offset = 16x16
padding = 12
horizontal_padding = 14
min_icon_size = 64
max_icon_size = 64
frame_width = 1
frame_color = "#c0bfbc"
separator_height = 1
show_indicators = no
show_age_threshold = -1
mouse_left_click = do_action, close_current
[urgency_normal]
background = "#ffffff"
foreground = "#241f31"
timeout = 0
"""

BAG_COLOUR, PARCEL_COLOUR = "#1C71D8", "#CDAB8F"
BAG = f"""xc:none -fill '{BAG_COLOUR}' -draw 'roundrectangle 0,0 127,127 28,28'
    -fill white -draw 'polygon 34,48 94,48 100,104 28,104'
    -fill none -stroke white -strokewidth 7 -draw 'ellipse 64,50 17,24 180,360'"""
PARCEL = f"""xc:#DCEBF7 -fill '#E6CDB0' -draw 'polygon 64,18 110,38 64,58 18,38'
    -fill '{PARCEL_COLOUR}' -draw 'polygon 18,38 64,58 64,112 18,92'
    -fill '#B5835A' -draw 'polygon 110,38 64,58 64,112 110,92'
    -fill '#F6F5F4' -draw 'polygon 36,30 46,26 92,46 92,66 82,70 82,50'"""


def draw(desktop, name, strokes):
    path = desktop.root / name
    desktop.run("convert", "-size", "128x128", *shlex.split(strokes), path).check_returncode()
    return path


@pytest.fixture
def screen(desktop):
    """Starts Xvfb and dunst, and returns a function that runs a program on that display."""
    options = ["-displayfd", "1", "-screen", "0", "480x320x24", "-nolisten", "tcp", "-noreset"]
    xvfb = desktop.spawn("Xvfb", *options, stderr=subprocess.DEVNULL)
    display = {"DISPLAY": ":" + xvfb.wait_for_log(r"(\d+)\n")[1]}
    config = desktop.root / "dunstrc"
    config.write_text(DUNSTRC)
    dunst = desktop.spawn("dunst", "-config", config, env=display)
    dunst.wait_until(lambda: desktop.bus.has_owner(NAME), "it took its name")
    return lambda *argv: desktop.run(*argv, env=display).check_returncode()


def test_dunst_draws_the_icon_and_the_image_and_reports_a_click(desktop, screen, broker, join):
    install_app(desktop, Icon=draw(desktop, "icon.png", BAG))
    web = ImageServer(desktop, draw(desktop, "parcel.png", PARCEL).read_bytes())
    activations = run_app(desktop)
    shop = join(opened=True)
    payload = broker.push(TOPIC, title="Order 1042 is confirmed", body="Tea & biscuits, for <£5")
    broker.push(
        TOPIC, title="Your parcel is on its way", body="It arrives by 4 pm.", image=web.url + "/p"
    )
    shop.take(2)

    picture = desktop.root / "screen.png"

    def both_are_drawn():
        screen("import", "-window", "root", "-trim", "+repage", "-depth", "8", "-strip", picture)
        colours = desktop.run("convert", picture, "-format", "%c", "histogram:info:").stdout
        return BAG_COLOUR in colours and PARCEL_COLOUR in colours

    until(both_are_drawn)

    screen("xdotool", "mousemove", "240", "60", "click", "1")
    until(lambda: activations)
    [entry] = shop.inbox()
    assert (entry.text, entry.extra["opened"]) == (payload, True)
