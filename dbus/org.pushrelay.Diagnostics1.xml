<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node name="/org/pushrelay/Relay1">
  <!--
    org.pushrelay.Diagnostics1:
    @short_description: What only the daemon can tell about a fault

    `push-relay doctor` and `push-relay trace` use this interface. It is served beside
    `org.pushrelay.Relay1`, under the same name and with the same errors.
  -->
  <interface name="org.pushrelay.Diagnostics1">
    <!--
      GetProxy:
      @url: The URL of an endpoint or a broker.
      @proxy: The proxy's URL without any password; empty for a direct connection.

      Tells which proxy the daemon would use. Its environment may differ from the caller's.
    -->
    <method name="GetProxy">
      <arg name="url" type="s" direction="in"/>
      <arg name="proxy" type="s" direction="out"/>
    </method>

    <!--
      Trace:
      @app: The app; empty for all that the caller may act for.
      @after: 0, or the `position` of the last reply.
      @fates: Oldest first: the time in microseconds since 1970, the app, the topic, the `messageId` (or empty) and the fate.
      @position: What to pass as `after` to get only later fates.

      Tells what became of the last 200 messages, and never what they said. With an `after` of 0
      the reply comes at once. Otherwise the call waits, without end, until there is a later fate.
      Fates are kept in memory, but a position stays good across a restart of the daemon. Those of an
      app are forgotten when it signs out, changes user or its session ends.

      A message has one of these fates for each app that it is for:

      | Fate | Meaning |
      | - | - |
      | `stored` | It is in the inbox |
      | `no-inbox` | It is new, and the subscription has `inbox` off |
      | `repeat` | Its `messageId` has come on this topic before, so it was discarded |
      | `too-large` | It was skipped |
      | `not-stored` | The disk did not take it, so the broker got no PUBACK |
      | `unwanted` | No app has the topic, and `app` is empty |

      A new message then has one or more for its notification. Later releases may add others.

      | Fate | Meaning |
      | - | - |
      | `shown` | The notification server took it |
      | `notify-off` | The subscription has `notify` off |
      | `muted` | The app or the topic is muted |
      | `focused`, `visible` | The app has said so with `SetFocused` or `SetVisible` |
      | `nothing-to-read` | It has neither a title nor a body |
      | `already-shown` | It came on another of the app's topics first |
      | `counted` | It was part of a flood, and is counted in the summary |
      | `no-server` | It waits for a notification server |
      | `withdrawn` | It was withdrawn before it could be shown |
      | `superseded` | A later message with its tag has taken its place |
      | `expired` | It has waited for a day |
      | `uninstalled` | The app's desktop file is gone |
      | `not-permitted` | The app is a Flatpak that may not show notifications |
    -->
    <method name="Trace">
      <arg name="app" type="s" direction="in"/>
      <arg name="after" type="t" direction="in"/>
      <arg name="fates" type="a(xssss)" direction="out"/>
      <arg name="position" type="t" direction="out"/>
    </method>
  </interface>
</node>
