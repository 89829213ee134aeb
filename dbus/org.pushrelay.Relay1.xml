<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node name="/org/pushrelay/Relay1">
  <!--
    org.pushrelay.Relay1:
    @short_description: Push messages for desktop apps

    `push-relayd` owns the name `org.pushrelay.Relay1` on the session bus and serves this
    interface at `/org/pushrelay/Relay1`. There are no other objects, so `gdbus` is enough to
    use it:

    ```sh
    relay() {
      method=$1; shift
      gdbus call -e -d org.pushrelay.Relay1 -o /org/pushrelay/Relay1 \
        -m "org.pushrelay.Relay1.$method" "$@"
    }
    relay SignIn org.example.Chat \
      "{'endpoint': <'https://fra.cloud.appwrite.io/v1'>, 'project': <'chat'>, 'jwt': <'…'>}"
    relay Subscribe org.example.Chat '[]' '{}'
    relay Receive org.example.Chat "{'acknowledge': <true>}"
    ```

    ## Compatibility

    Later releases may add methods, signals, keys, states and errors, but keep the names,
    signatures and meanings given here. Ignore result keys that you do not know, and expect
    states and errors that you do not know. Timings, limits, the look of notifications and the
    handling of connections describe this release. Error messages and `reason` are written for
    people: do not parse them.

    ## Rules for every call

    - A failed call has no effect, with three exceptions that give `StorageFailed`. After a `SignIn`
      whose credential an unlocked keyring rejects, the app stays signed in from `memory`. After a
      `SignOut` that could not finish erasing, the app may be signed out, and erasing goes on later.
      A large `Acknowledge` may be partly done.
    - A dictionary with an unknown key, or with a value of the wrong type, gives
      `InvalidArgument` with the key's name. Where an integer is wanted, every integer type works.
    - No reply, signal or log line contains a credential.

    ## Apps

    Each method but `ListApps` starts with the app that it is about: the id of its desktop file,
    such as `org.example.Shop` or `team-chat`. That is letters, digits and `._+-`, not starting with
    `.` or `-`; the file need not exist. A program with several accounts writes `ID/profile`, the
    profile made of letters, digits and `._-`. Each profile is an app of its own, and `ID` still names
    its desktop file and, if it is valid as one, the bus name to activate. Sign-in and subscriptions
    stay when the app or the daemon exits.

    A caller outside a sandbox has the user's rights and can name any app. A Flatpak can name
    only its own `ID` and that id's profiles, and needs the network permission for `SignIn`. When
    the daemon cannot tell who is calling, the answer is `AccessDenied`.

    ## Signals

    Signals are addressed, not broadcast. Each goes to the connections that have called a method in
    this run of the daemon and may act for its app. So a listener makes one call first, and another
    whenever the name gets a new owner. No signal has content, a URL, a user id or a topic in it.

    ## Accounts, proof and inboxes

    An *account* is a normalised push URL, a project, a user (id or name) and a client id. All
    apps of an account share one connection to the broker, which is open from the first
    subscription until the last one goes. A user name with a password is never the same account
    as an Appwrite user id.

    Anyone can write a user id into a credential. So an app receives from the shared connection
    only once it has *proof*: the broker has accepted one of its credentials for the account, or
    the very same bytes from another app. Proof is kept on disk until the app signs out, moves to
    another account, or its session ends. If its JWT or password lapses or is refused, the app still
    receives while some other app's credential holds the connection open.

    An *inbox* is where an app's messages wait until it acknowledges them. The app has one for
    each combination of push URL, project and user, and can read it only while it has proof for
    that account.

    When the broker refuses an app's *session*, that is a sign-out which can be undone. `Receive`
    gives nothing, `pending` is 0, and the app's notifications and badge go; its subscriptions stay.
    The inbox comes back whole once the broker accepts a credential of that user.

    ## Delivery

    The daemon sends the PUBACK of a QoS 1 message only once the message is on disk. An app gets it
    once for each topic that it came on, however many of its filters match. A waiting `Receive` may
    get it a moment before it is on disk, so after a power cut it can come again with a new id.
    When a `messageId` comes again on a topic within 7 days, even
    after a restart, the daemon acknowledges and discards it. Only a non-empty string counts as a
    `messageId`; a payload without one is always new. A message that no app wants is acknowledged
    and discarded too. If a message cannot be written, it gets no PUBACK and the connection stays
    closed until writing works again.

    ## Push targets

    Appwrite sends nothing over MQTT to a user who has a phone but no push target on the
    project's Appwrite provider, and grants a Messaging topic only to a user with a subscriber row.
    For an app that gives `provider` to `SignIn`, the daemon keeps a target for the session, and a
    row for each topic that is subscribed to with `join`. Apps on one session and provider share
    them. A new session gets a new target and rows; a new JWT of the same session keeps them.

    The daemon calls the REST API only for such an app and for `EndSession`: with the app's own
    credential, at its own `endpoint`, and without following redirects. A call that has worked is
    not repeated after a restart, a reconnect or a `SignIn`, but the app's first `SignIn` in each run of
    the daemon checks the target, which is made again with its rows if it is gone. A call that failed
    is retried with the
    back-off of connections, and after a 429 not before the time that the server names. MQTT never
    waits for any of them.

    ## Connections

    A lost connection is retried after a random delay whose upper bound doubles from 1 second to
    5 minutes. The bound is reset by a connection that lasts a minute, by a change of network and
    by waking from suspend, which also replaces every connection straight away. A ping that has
    no answer after 10 seconds (or one keep-alive, if that is less) ends the connection. The
    keep-alive is 60 seconds unless the configuration or the broker sets another, and a quiet
    connection is pinged after three quarters of it.

    Once a JWT is past its `exp`, the connection switches to another app's credential where there
    is one. The daemon also puts the JWT to the broker again, and repeats that every minute for as
    long as the broker accepts it, because the local clock may be what is wrong. An expired JWT
    thus shows up as `needs-credential`. JWTs last an hour at most: an app that wants messages
    while it is closed should sign in with the session.

    ## Notifications

    | From | Result |
    | - | - |
    | `notification.title` | The summary. Without it: the subscription's `title`, then the name in the app's desktop file, then the topic |
    | `notification.body` | The body, never read as markup, and shortened to 1,000 characters |
    | A JSON object whose title and body are both missing or empty; `[]`; no payload; a binary payload | Nothing is shown |
    | Other text | Shown as the body |
    | `notification.tag` | Takes the place of the app's notification with the same tag |
    | `notification.critical` | Critical urgency when true. Nothing else raises the urgency, not even a `priority` of `high` |
    | `notification.image` | Downloaded, within 5 MiB and 3 seconds, and passed as `image-path`. It must be `https`, unless the account itself is unencrypted, and at an address that is no more private than the broker's, unless that is the API's host. If that fails, the notification appears without it |
    | `notification.icon`, `notification.sound` | Names in the icon and sound themes; paths and URLs are not followed. The sound `default` is the theme's message sound. An icon with neither hyphen nor dot is a phone's resource name, and leaves the app's icon |
    | The app | The name in its desktop file, or failing that its id, is `app_name`; that file's id is the `desktop-entry` hint. The file is the one with the app's id, or else the one whose `StartupWMClass` is that id |

    A click (the `default` action) first stores the `opened` entry, if the subscription asks for
    one. It then brings up the app with the activation token, through
    `org.freedesktop.Application.Activate` or else the desktop file.

    A `messageId` is shown once to an app, even if it arrives on several of the app's topics. An
    app gets 5 notifications in 10 seconds; further ones are counted in a single notification,
    which is updated once a second at most. Critical messages and replacements of what is on screen
    have a rate limit of 5 more. Such a replacement is never counted: past the limit it waits, later
    ones take its place, and the last text shows within 10 seconds. Replacements of notifications that
    were never shown are new popups, and get another 5; past that, each tag is counted once. What
    cannot be shown, because the notification server is missing or failing or the daemon was killed, is
    shown later, within a day. Delivery never waits for the notification server.

    ## Errors

    The names begin with `org.pushrelay.Error.`, and the message says what went wrong and how to
    mend it.

    | Error | Cause |
    | - | - |
    | `InvalidArgument` | The app id, a topic, a URL, the form of a credential, a key or a type is wrong |
    | `NotSignedIn` | The app is unknown. `SignIn`, `SignOut` and `GetStatus` never give this |
    | `NotAuthorized` | The broker turned the credential down; the message has the broker's Reason String |
    | `TopicDenied` | The broker denied the topics that the message names. Appwrite grants only the id of a topic that the user subscribes to, and no wildcards |
    | `Unreachable` | DNS, TCP, TLS, the WebSocket upgrade or MQTT failed, or the broker is busy or limiting the rate; the message has the URL |
    | `TimedOut` | The broker was too slow to answer |
    | `Cancelled` | A later `SignOut` or `Unsubscribe` ended the call |
    | `LimitExceeded` | See the limits below |
    | `StorageFailed` | The change could not be stored |
    | `AccessDenied` | The caller may not act for this app, or is a Flatpak without the network |
    | `Unavailable` | The daemon cannot start, or waits for another session to let go of its state folder; the message says which |

    ## Limits

    | What | Limit | Beyond it |
    | - | - | - |
    | Apps | 256 | `LimitExceeded` |
    | Topics of an app | 2,000 | `LimitExceeded` |
    | Topic names of an account, together | 256 KiB | `LimitExceeded` |
    | A topic, a title or a category | 1,024 bytes | `LimitExceeded` |
    | A credential | 16 KiB | `LimitExceeded` |
    | An app's waiting calls, for each method | 256 | `LimitExceeded` |
    | Categories of an app; buttons of a category | 32; 3 | `LimitExceeded` |
    | A button's id, label or placeholder | 64 characters | `LimitExceeded` |
    | Each list of a match, and `press-topics` | 2,000 | `LimitExceeded` |
    | A packet from the broker | 1 MiB, announced as the Maximum Packet Size; Appwrite's messages are smaller | A QoS 1 message is skipped, acknowledged and reported in `missed`. Any other packet ends the connection |
    | An inbox | 100,000 entries, 256 MiB, 30 days | The oldest entries are deleted and counted in `dropped` |

    ## The daemon

    The bus starts the daemon on demand, and the desktop starts it at login so that apps which
    are closed get their messages. It takes its name when it is ready for calls, and exits with 0
    on SIGTERM. It keeps its state, readable by the user alone, in `$XDG_STATE_HOME/push-relay/`.
    The group `[daemon]` of the optional `$XDG_CONFIG_HOME/push-relay/config.ini` takes
    `credential-store` (`keyring`, `file`, or the default `auto`, which prefers the keyring),
    `ca-file` (PEM certificates to trust as well as the system's) and `keep-alive` (seconds).
    A change applies from the next connection attempt, and a bad value gives that key's default.
    Certificates are always verified, and no call can add to what is trusted.
  -->
  <interface name="org.pushrelay.Relay1">
    <!--
      SignIn:
      @app: The app.
      @account: Where to connect and as whom.
      @status: The app's status afterwards, as from `GetStatus`.

      Gives the app an account and a credential, in place of any that it had. The reply comes as
      soon as they are stored; it does not mean that the broker has accepted them.

      | Key | Type | Meaning |
      | - | - | - |
      | `endpoint` | `s` | The `http` or `https` URL of the Appwrite API. The push URL is worked out from it. REST calls go to it; beside `push-endpoint` it is checked only when one is needed |
      | `push-endpoint` | `s` | The `ws`, `wss`, `mqtt` or `mqtts` URL of the broker. Give this or `endpoint`; with both, this one is used. Its path is dialled as the account's latest `SignIn` wrote it and, if the server refuses a final slash, once more without |
      | `project` | `s` | The Appwrite project's id. Needed with `jwt` and `session` |
      | `jwt` | `s` | An Appwrite JWT |
      | `session` | `s` | An Appwrite session secret, or a `Cookie` or `Set-Cookie` value or the JSON of `X-Fallback-Cookies` that has `a_session_<project>` |
      | `provider` | `s` | The id of the project's Appwrite push provider, on which the daemon is to keep a push target. Needs `endpoint`, and `session` or `jwt` |
      | `username`, `password` | `s` | A sign-in for a standard MQTT 5 broker, which is asked to keep the session for 7 days |
      | `client-id` | `s` | The MQTT client id. By default the user id, `-`, and an install id of at least 8 characters. The install id survives restarts, and is different for each state folder and each machine, even if the home folder was copied. Two accounts of one project and user never share a default, as their URLs may lead to one broker: the later one gets a suffix, and keeps it |
      | `wake-for-credential` | `b` | Start the app, in the way of `wake`, when its credential nears expiry or is refused. False by default |

      Give one credential, no more: `jwt`, `session`, or `username` and `password`. The password
      is taken exactly as it is. Any other value loses the white space around it, and is as good
      as missing when empty. A session may still have a cookie's percent-encoding. URLs are
      normalised: scheme and host in lower case, no default port, no slash at the end. The daemon
      only reads the user id from a credential, and gives `InvalidArgument` if there is none;
      validity and expiry are the broker's to judge.

      If the app has subscriptions, the change applies immediately:

      - For the same account, the connection stays open and authenticates again with AUTH; a
        password takes a new connection. If other apps rely on the connection, a credential
        without proof is tried out first on a brief extra connection, with a different client id
        and no subscriptions, so that they are safe from its refusal.
      - For a different account, notifications are withdrawn and the badge is cleared. The old inbox
        waits for the app to come back.
      - For the same project and user at another URL or with another client id, the subscriptions
        go over to the new connection, muting stays, and `missed` is set.
      - A different project or user inherits nothing: named topics and muting are dropped, and the
        server never hears the topics' names. Only a subscription to the own topic goes over, without
        its `title` and no longer `muted`. Buttons stay. `StatusChanged` is sent before any `Receive`
        is answered from the new user's inbox.
      - For a different user, or without `provider`, subscriptions and waiting calls lose `join`.
      - A connection attempt that is no longer of use to any app is given up, and its outcome
        ignored. `Subscribe` calls that were waiting continue with the new credential.

      A credential counts as refused only when a CONNACK says so. DISCONNECT `0x87` could refer
      to the previous credential, so the daemon just connects again. After a refusal the state is
      `needs-credential`, `reason` has the broker's words and `Subscribe` gives `NotAuthorized`.
      The app keeps its subscriptions, and the connection continues on the proven credential of
      another app, if any. The daemon tries a refused credential again every 15 minutes, or when
      `SignIn` is called.

      When push has stopped for that reason and the app is not running, a notification asks the person
      to sign in again. It never does for a session that is refused within a minute of the app's last
      call, as that is a logout. A `Receive` counts for as long as it waits; `GetStatus` and `ListApps`
      do not count.
    -->
    <method name="SignIn">
      <arg name="app" type="s" direction="in"/>
      <arg name="account" type="a{sv}" direction="in"/>
      <arg name="status" type="a{sv}" direction="out"/>
    </method>

    <!--
      SignOut:
      @app: The app. It need not be signed in.

      Forgets the app's credential, subscriptions, inboxes and notifications, and leaves no trace
      of them in the daemon's files. Calls that were waiting for the app end with `Cancelled`,
      and nothing is retried for it. If the shared connection was using its credential, it
      switches to that of another app. The server is not told: the session, its push target and its
      subscriber rows stay. It works on a full disk.
    -->
    <method name="SignOut">
      <arg name="app" type="s" direction="in"/>
    </method>

    <!--
      EndSession:
      @app: The app.

      Ends the app's session on the server, deletes its push target and subscriber rows, and then does
      what `SignOut` does. A session that the server does not know, or whose user is blocked, counts
      as ended.

      It gives `InvalidArgument` for a password or without an `endpoint`, `NotAuthorized` for an
      expired JWT, which says nothing about its session, and `Unreachable` when the server cannot
      be asked. The app then stays signed in.
    -->
    <method name="EndSession">
      <arg name="app" type="s" direction="in"/>
    </method>

    <!--
      Subscribe:
      @app: The app.
      @topics: The topics; none for the user's own.
      @options: How to treat their messages.
      @resolved: The topics, with the own topic spelt out.

      Subscribes the app, and replies when the broker has accepted the app's present credential
      and granted every topic. A grant at a lower QoS is enough.

      The own topic is `users/<user id>`, and can be given by that name as well. A sign-in with
      a password has none, so an empty list is then `InvalidArgument`. Wildcards work with
      brokers that allow them.

      An app has at most one subscription to a topic. Subscribing to it again sets the options
      that are given and keeps the others, so it is safe to call this whenever the app starts.

      | Option | Type | Default | Meaning |
      | - | - | - | - |
      | `notify` | `b` | true | Show messages as desktop notifications. Appwrite's SDKs call this `background`, and have it off for named topics |
      | `title` | `s` | none | The title of notifications whose message has none |
      | `retry` | `b` | true | Ask for QoS 1, so that missed messages are replayed; false asks for QoS 0. Where apps differ, the connection uses the higher |
      | `inbox` | `b` | true | Store messages for `Receive`. Turn it off if notifications are all that you want |
      | `wake` | `b` | false | Start the app when a message comes and no `Receive` is waiting. This is `StartServiceByName` and nothing more, once in 10 seconds at most |
      | `opened` | `b` | false | When a notification is clicked, put its message into the inbox once more, marked `opened` |
      | `join` | `b` | false | First make the user a subscriber of the Messaging topics. Needs `provider` |
      | `silent-withdraws` | `b` | false | A message that has a `tag` but no title or body withdraws that tag's notification, whatever `notify` and muting say |
      | `muted` | `b` | false | The user's wish not to see the topic's notifications. It turns `notify` off and holds it off, so an app that passes `notify` at each start does not undo it. To unmute, pass false here and true for `notify` |
      | `wait` | `b` | true | Wait for the broker. If false, the subscription is stored in any state, the reply is immediate and the daemon keeps trying: right for an app that may start offline |

      A call that waits is answered within 20 seconds, and messages reach the app in the
      meantime. It joins the connection attempt in progress, or starts one (no more than one a
      second), and shares its failure. There are two exceptions: a refused credential fails only
      the apps that have it, and losing the connection after the CONNACK does not end the call.

      If even one topic is denied, the whole call fails. That leaves alone the app's earlier
      subscriptions, other calls, and any message that has already come. When the broker denies
      a topic that is already stored, its state becomes `denied`, and it is requested again on
      every new connection. A topic that makes the broker hang up counts as denied.

      With `join`, a call asks the server for the subscriber rows that the daemon has not made or whose
      topic is denied; nothing else makes a row again that somebody has removed. A call that runs out of
      time keeps its rows, so that the same call goes on from there. The own topic needs no row.
      A topic that does not exist or that the
      user may not join gives `TopicDenied`, a dead session `NotAuthorized`, and no answer, a 429
      or a 5xx `Unreachable`. Without `wait`, a refusal shows as `denied`. A row is deleted once no
      app of its target has the topic with `join`.

      The call itself sends no SUBSCRIBE for a topic that the connection already has at that QoS.
      But Appwrite does not deliver what is pushed while it handles a SUBSCRIBE, so the daemon asks
      for each QoS 1 topic a second time, some seconds after the grant, when the rate limit has room
      to spare. It asks for the own topic first, puts up to 100 topics in a packet, and spaces out
      those and its CONNECTs (for proofs too), so calls cannot push it over Appwrite's rate limits.
      One call for all topics is therefore much quicker than a call for each.
    -->
    <method name="Subscribe">
      <arg name="app" type="s" direction="in"/>
      <arg name="topics" type="as" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="resolved" type="as" direction="out"/>
    </method>

    <!--
      SetSubscriptions:
      @app: The app.
      @topics: All the topics that the app is to have. Here an empty list means none, and the own topic has to be named.
      @options: As for `Subscribe`.
      @resolved: The topics.

      Does `Subscribe` for these topics and, if that succeeds, drops the app's others. Only the new
      set counts against the limits. Calls that wait for a dropped topic end with `Cancelled`. Use
      it when the app knows all its topics, and after a change of user.
    -->
    <method name="SetSubscriptions">
      <arg name="app" type="s" direction="in"/>
      <arg name="topics" type="as" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="resolved" type="as" direction="out"/>
    </method>

    <!--
      Unsubscribe:
      @app: The app.
      @topics: The topics; none for the user's own. Those that the app does not have are skipped.

      Ends subscriptions, without touching the inbox. A `Subscribe` that is waiting for any of
      the topics ends with `Cancelled`.
    -->
    <method name="Unsubscribe">
      <arg name="app" type="s" direction="in"/>
      <arg name="topics" type="as" direction="in"/>
    </method>

    <!--
      Receive:
      @app: The app.
      @options: Which entries, and how long to wait.
      @messages: The entries, oldest first.

      Reads the inbox, and waits if it has nothing to give. Entries stay until they are
      acknowledged, so an app that crashes or gives up the call loses none. A new entry goes to
      all calls that are waiting; those of a caller that has disconnected are forgotten. This is
      the only way in which a message's content crosses the bus to an app. A call with a `timeout` of
      0 and without `acknowledge` only looks: it does not call off a `wake`, and takes no press.

      A *press* is an entry with `action`. It is handed to one connection at a time, so that a reply
      is not sent twice. Other connections skip it until that one has left the bus; it then goes to the
      next call, whatever its `after`, so keep the greatest id that you have seen. A call that only
      looks sees every press.

      | Option | Type | Default | Meaning |
      | - | - | - | - |
      | `after` | integer | 0 | Give only entries with a greater id |
      | `timeout` | integer | 20000 | Milliseconds to wait before replying with no entries. 0 replies at once. -1 waits without end, and needs a D-Bus call without a time-out |
      | `limit` | integer | 2048 | The most entries in the reply, from 1 to 4,096. A reply also stops at about 4 MiB (2 with `acknowledge`), though never before its first entry |
      | `acknowledge` | `b` | false | Acknowledge the entries as they are returned. This suits scripts; if nobody reads the reply, they are gone |
      | `presses` | `b` | true, unless the call only looks | True takes presses, even with a `timeout` of 0. False leaves them out, for a caller that cannot handle them |
      | `press-topics` | `as` | all | Leave out the presses on any other topic. These may have wildcards |
      | `presses-after` | integer | 0 | Leave out the presses up to this id, even those that another connection has given up |

      | Field of an entry | Type | Meaning |
      | - | - | - |
      | id | `t` | Greater than that of any earlier entry, and never used twice, crashes included |
      | topic | `s` | The topic that the message came on |
      | text | `s` | The exact payload, if that is UTF-8 and has no NUL; empty otherwise |
      | qos | `u` | 0 or 1 |
      | received | `x` | When it came, in microseconds since 1970 |
      | extra | `a{sv}` | Any of the keys below |

      | Key of extra | Type | Meaning |
      | - | - | - |
      | `payload` | `ay` | The payload, when it is not text |
      | `opened` | `b` | The entry stands for a click on the message's notification |
      | `action` | `s` | The entry stands for a press of the button with this id |
      | `reply` | `s` | The text that was typed, beside `action` |
      | `content-type` | `s` | The MQTT Content Type |
      | `user-properties` | `a(ss)` | The MQTT User Properties |

      Ids are counted across all of an app's inboxes. An app that goes back to an earlier account
      may therefore find entries below the `after` that it had reached, and should start from 0.
    -->
    <method name="Receive">
      <arg name="app" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="messages" type="a(tssuxa{sv})" direction="out"/>
    </method>

    <!--
      Acknowledge:
      @app: The app.
      @ids: Ids of its entries. Any that do not exist are skipped.

      Deletes entries permanently. It does not matter which process read them. It works on a full
      disk. Many megabytes are deleted in parts, between which other calls are served: a `Receive`
      made before the reply may still see some of the entries, and after a failure some may be gone.
    -->
    <method name="Acknowledge">
      <arg name="app" type="s" direction="in"/>
      <arg name="ids" type="at" direction="in"/>
    </method>

    <!--
      SetMuted:
      @app: The app.
      @muted: Whether to hold back its notifications.

      Records the user's wish not to see the app's notifications. It is kept across restarts, and
      has no effect on the inbox. Muting drops the notifications that are not shown yet.
    -->
    <method name="SetMuted">
      <arg name="app" type="s" direction="in"/>
      <arg name="muted" type="b" direction="in"/>
    </method>

    <!--
      MuteFor:
      @app: The app.
      @seconds: For how long; 0 unmutes.

      Mutes the app until a time of the wall clock, also across restarts. This and `SetMuted`
      replace each other.
    -->
    <method name="MuteFor">
      <arg name="app" type="s" direction="in"/>
      <arg name="seconds" type="u" direction="in"/>
    </method>

    <!--
      SetFocused:
      @app: The app.
      @focused: Whether the app is showing messages itself.

      Stops notifications while the app presents messages in its own window. It lasts until the
      caller takes it back or disconnects from the bus, and has no effect on the inbox.
    -->
    <method name="SetFocused">
      <arg name="app" type="s" direction="in"/>
      <arg name="focused" type="b" direction="in"/>
    </method>

    <!--
      Withdraw:
      @app: The app.
      @tag: The notification's tag; empty for all of the app's notifications.

      Closes notifications. It has no effect on the inbox.
    -->
    <method name="Withdraw">
      <arg name="app" type="s" direction="in"/>
      <arg name="tag" type="s" direction="in"/>
    </method>

    <!--
      SetVisible:
      @app: The app.
      @match: What the caller has on screen.

      Stops notifications for the messages that fit the match. Each call replaces the caller's
      last one, and its effect ends when the caller disconnects from the bus.

      | Key of a match | Type | Fits a message |
      | - | - | - |
      | `topics` | `as` | That came on one of these topics, which are not filters |
      | `tags` | `as` | Whose `notification.tag` is one of these |
      | `message-ids` | `as` | Whose `messageId` is one of these |

      One key that fits is enough. An empty match, list or string fits nothing.
    -->
    <method name="SetVisible">
      <arg name="app" type="s" direction="in"/>
      <arg name="match" type="a{sv}" direction="in"/>
    </method>

    <!--
      WithdrawMatching:
      @app: The app.
      @match: As for `SetVisible`.

      Closes the app's notifications that fit the match, whether they are shown or still wait.
      A topic, or one of the last 64 counted tags, lowers the number in the notification that counts
      a flood.
    -->
    <method name="WithdrawMatching">
      <arg name="app" type="s" direction="in"/>
      <arg name="match" type="a{sv}" direction="in"/>
    </method>

    <!--
      SetActions:
      @app: The app.
      @category: The `notification.action` of the messages that get these buttons; empty for all other messages.
      @buttons: The buttons, in order; none to remove the category.

      Stores the buttons of the app's notifications. The app words them, in the user's language;
      a sender only picks a category, as the same field does on Apple's systems.

      | Key of a button | Type | Meaning |
      | - | - | - |
      | `id` | `s` | Required. Any text that is not empty and that no other button of the category has |
      | `label` | `s` | Required, and not empty |
      | `present` | `b` | Bring up the app too, as a click does. False by default |
      | `reply` | `b` | Ask for a line of text, where the notification server has `inline-reply`. Elsewhere it is a button with `present`. One for each category at most |
      | `placeholder` | `s` | Shown in the empty field of a reply |

      A press puts the message into the inbox once more, with `action` and any `reply` in its
      extra, whatever `inbox` and `opened` say. When that is on disk the notification closes and
      the app is started without delay, by its desktop file if it has no D-Bus service file. The entry neither expires nor is
      dropped from a full inbox, and it stays even if the app cannot be started, whereas an `opened`
      entry is then removed. A notification keeps the buttons that it was posted with,
      and its message stays on disk for as long as it is shown.
    -->
    <method name="SetActions">
      <arg name="app" type="s" direction="in"/>
      <arg name="category" type="s" direction="in"/>
      <arg name="buttons" type="aa{sv}" direction="in"/>
    </method>

    <!--
      SetBadge:
      @app: The app.
      @count: The number; 0 hides it.

      Stores the number on the app's launcher icon. A message's `notification.badge` sets it too, on
      a topic with `notify`. The daemon broadcasts the sum of an app's profiles as
      `com.canonical.Unity.LauncherEntry.Update` when it changes, at its own start and when a dock
      appears. Neither muting nor focus stops that.
    -->
    <method name="SetBadge">
      <arg name="app" type="s" direction="in"/>
      <arg name="count" type="u" direction="in"/>
    </method>

    <!--
      GetStatus:
      @app: The app.
      @status: Its status. For an unknown app there is just `state`.

      Describes an app.

      | Key | Type | Meaning |
      | - | - | - |
      | `state` | `s` | See below |
      | `reason` | `s` | Why the app is in that state, for a person to read |
      | `url` | `s` | The normalised push URL |
      | `endpoint`, `provider` | `s` | As given to `SignIn`, the first normalised; or empty |
      | `project` | `s` | The project |
      | `user-id` | `s` | The user id, or the user name |
      | `client-id` | `s` | The MQTT client id |
      | `credential-store` | `s` | Where the credential is: `file`; `keyring`; `memory` while the keyring is locked or away; `none` when it has been lost |
      | `session-id` | `s` | Tells sessions apart: the SHA-256 of a session's secret in hex, or the `sessionId` of a JWT. Empty for a password, and while the keyring holds the credential back |
      | `machine-offline` | `b` | The state is `offline`, and this computer has no network |
      | `keyring-locked` | `b` | The state is `needs-credential` only because the keyring is locked |
      | `expires` | `x` | When the credential expires, in seconds since 1970; 0 when that is not known |
      | `pending` | `t` | How many entries are in the inbox; 0 while the app has no proof |
      | `dropped` | `t` | How many entries the inbox's limits have cost |
      | `muted` | `b` | Whether `SetMuted` or `MuteFor` is in force |
      | `muted-until` | `x` | When `MuteFor` ends, in seconds since 1970, or 0 |
      | `badge` | `u` | The app's number on its launcher icon |
      | `missed` | `x` | When messages may last have been lost to the app, in microseconds since 1970, or 0. The manual's page on delivery lists the causes. An app that fetched its data before then should fetch it again |
      | `last-received` | `x` | When the app's newest message came, in microseconds since 1970, or 0 |
      | `target` | `s` | The id of the push target; empty until there is one |
      | `target-error` | `s` | Why the last REST call failed; empty once one has worked |
      | `name` | `s` | The name in the app's desktop file, also once it is uninstalled; or empty |
      | `uninstalled` | `b` | The app had a desktop file, which is gone or `Hidden`. Until its next `SignIn` it gets no notifications, but nothing is erased. A Flatpak whose data folder was deleted is signed out instead |
      | `subscriptions` | `a{sa{sv}}` | For each topic: the options of `Subscribe` that it has, `state` (`s`: `pending`, `active` or `denied`) and the `qos` (`u`) that the broker granted |

      | State | Meaning |
      | - | - |
      | `signed-out` | The daemon does not know the app |
      | `idle` | The app has a credential that has not been refused, and no subscription |
      | `connecting` | The first attempt to connect, or the app's proof, is in progress |
      | `connected` | Messages can arrive. An app with proof stays so while its new credential is checked |
      | `offline` | The broker cannot be reached or the connection broke, as `reason` explains. The daemon keeps trying |
      | `needs-credential` | The credential was refused, has expired or is in a locked keyring, as `reason` explains |
    -->
    <method name="GetStatus">
      <arg name="app" type="s" direction="in"/>
      <arg name="status" type="a{sv}" direction="out"/>
    </method>

    <!--
      ListApps:
      @apps: The apps that are signed in. A Flatpak sees only its own.

      Lists the apps that the daemon knows.
    -->
    <method name="ListApps">
      <arg name="apps" type="as" direction="out"/>
    </method>

    <!--
      StateChanged:
      @app: The app.
      @state: Its new state, as in `GetStatus`.

      The app is in another state. Ask `GetStatus` for more.
    -->
    <signal name="StateChanged">
      <arg name="app" type="s"/>
      <arg name="state" type="s"/>
    </signal>

    <!--
      SubscriptionsChanged:
      @app: The app.

      The app has gained, changed or lost a subscription, or one has been granted or denied.
    -->
    <signal name="SubscriptionsChanged">
      <arg name="app" type="s"/>
    </signal>

    <!--
      StatusChanged:
      @app: The app.

      One of `project`, `user-id`, `missed`, `target`, `target-error`, `muted`, `muted-until`, `badge`,
      `name`, `uninstalled` and `machine-offline` may have changed.
    -->
    <signal name="StatusChanged">
      <arg name="app" type="s"/>
    </signal>

    <!--
      MessagesAvailable:
      @app: The app.

      The app's inbox has new entries, and no `Receive` was waiting for them. Entries that are
      stored together share one signal.
    -->
    <signal name="MessagesAvailable">
      <arg name="app" type="s"/>
    </signal>

    <!--
      CredentialExpiring:
      @app: The app.
      @expires: The JWT's `exp`, in seconds since 1970.

      It is time to call `SignIn` with a new JWT. The signal comes once for each JWT: 60 seconds
      before it expires, but not before half of the time between `SignIn` and expiry has gone by.
      If no connection on the bus has made a call about the app, it is sent again at the next one.

      A JWT that by the local clock had already expired at `SignIn` gets its signal 10 minutes
      later, as that clock may be wrong. Signals for JWTs with very short lives are spaced out,
      so an app that answers each one with `SignIn` cannot be made to spin.
    -->
    <signal name="CredentialExpiring">
      <arg name="app" type="s"/>
      <arg name="expires" type="x"/>
    </signal>

    <!--
      Version:

      The daemon's release, such as `0.3.0`.
    -->
    <property name="Version" type="s" access="read"/>

    <!--
      InterfaceVersion:

      3 for the interface described here. It goes up whenever a release adds to it.
    -->
    <property name="InterfaceVersion" type="u" access="read"/>

    <!--
      Connections:

      How many accounts have an open connection that the broker has accepted.
    -->
    <property name="Connections" type="u" access="read"/>
  </interface>
</node>
