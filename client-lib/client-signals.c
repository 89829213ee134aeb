/* The signals of a client. */
#include "client.h"

void
client_install_signals (GType type)
{
  /**
   * PushRelayClient::message:
   * @self: the client
   * @message: the message
   *
   * A message has come, now or while the app was closed. The detail is its topic, so
   * `message::news` gets those of `news` only.
   *
   * The message is acknowledged once all handlers have returned, unless one of them calls
   * [method@Message.hold]. A message that no handler is connected for stays in the inbox.
   */
  g_signal_new ("message", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::opened:
   * @self: the client
   * @message: the message of the notification
   *
   * The user has clicked a notification of a subscription with [property@Options:opened]. This
   * includes the click that started the app. Detail and acknowledgement are as for
   * [signal@Client::message].
   */
  g_signal_new ("opened", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::pressed:
   * @self: the client
   * @message: the message of the notification
   *
   * The user has pressed one of the buttons of [method@Client.set_actions], now or while the app
   * was closed. [method@Message.get_button] tells which, and [method@Message.get_reply] what was
   * typed. Detail and acknowledgement are as for [signal@Client::message].
   *
   * Since: 0.2
   */
  g_signal_new ("pressed", type, G_SIGNAL_RUN_LAST | G_SIGNAL_DETAILED, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, PUSH_RELAY_TYPE_MESSAGE);

  /**
   * PushRelayClient::drained:
   * @self: the client
   *
   * All that waited in the inbox has been offered to the handlers. It comes once for each
   * [method@Client.start_receiving], also if the app is not signed in.
   *
   * Since: 0.2
   */
  g_signal_new ("drained", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  /**
   * PushRelayClient::status-changed:
   * @self: the client
   *
   * [property@Client:status] is known for the first time, or has changed.
   *
   * Since: 0.2
   */
  g_signal_new ("status-changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  /**
   * PushRelayClient::credential-expiring:
   * @self: the client
   * @expires: when the JWT expires, in seconds since 1970
   *
   * It is time to sign in with a new JWT. A new client also emits this if that time came before it
   * was made, as it has for an app started by [property@Account:wake-for-credential].
   */
  g_signal_new ("credential-expiring", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_INT64);

  /**
   * PushRelayClient::subscriptions-changed:
   * @self: the client
   *
   * A subscription was added, removed, granted or denied. [method@Client.query_status] tells more.
   */
  g_signal_new ("subscriptions-changed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);

  /**
   * PushRelayClient::failed:
   * @self: the client
   * @error: what went wrong
   *
   * Receiving or acknowledging has failed, for instance as the daemon is not installed. The client
   * keeps trying, ever less often, and does not repeat the signal while the cause stays the same.
   * A failure between the daemon and the broker shows in [property@Client:state] instead.
   */
  g_signal_new ("failed", type, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_ERROR);
}
