/* The properties of a message. */
#include "getter-properties.h"
#include "message-private.h"
#include "push-relay-message.h"

static void
install_entry (GObjectClass *object_class)
{
  /**
   * PushRelayMessage:entry-id:
   *
   * The number of the inbox entry.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "entry-id", G_TYPE_UINT64,
                         G_CALLBACK (push_relay_message_get_entry_id));

  /**
   * PushRelayMessage:topic:
   *
   * The topic that it came on.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "topic", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_topic));

  /**
   * PushRelayMessage:payload:
   *
   * The payload, exactly as it was sent.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "payload", G_TYPE_BYTES,
                         G_CALLBACK (push_relay_message_get_payload));

  /**
   * PushRelayMessage:text:
   *
   * The payload, if it is text.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "text", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_text));

  /**
   * PushRelayMessage:qos:
   *
   * The MQTT quality of service.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "qos", G_TYPE_UINT, G_CALLBACK (push_relay_message_get_qos));

  /**
   * PushRelayMessage:time:
   *
   * When the daemon received it.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "time", G_TYPE_DATE_TIME,
                         G_CALLBACK (push_relay_message_get_time));

  /**
   * PushRelayMessage:received:
   *
   * The same, in microseconds since 1970.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "received", G_TYPE_INT64,
                         G_CALLBACK (push_relay_message_get_received));
}

static void
install_extras (GObjectClass *object_class)
{
  /**
   * PushRelayMessage:opened:
   *
   * Whether it reports a click.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "opened", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_message_is_opened));

  /**
   * PushRelayMessage:button:
   *
   * The id of the button whose press it reports.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "button", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_button));

  /**
   * PushRelayMessage:reply:
   *
   * What the user typed into the notification.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "reply", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_reply));

  /**
   * PushRelayMessage:content-type:
   *
   * The MQTT Content Type.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "content-type", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_content_type));

  /**
   * PushRelayMessage:user-properties:
   *
   * The MQTT User Properties, as `a(ss)`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "user-properties", G_TYPE_VARIANT,
                         G_CALLBACK (push_relay_message_get_user_properties));
}

static void
install_envelope (GObjectClass *object_class)
{
  /**
   * PushRelayMessage:message-id:
   *
   * The envelope's `messageId`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "message-id", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_message_id));

  /**
   * PushRelayMessage:priority:
   *
   * The envelope's `priority`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "priority", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_priority));

  /**
   * PushRelayMessage:data-json:
   *
   * The envelope's `data`, as it was sent.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "data-json", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_data_json));

  /**
   * PushRelayMessage:title:
   *
   * The envelope's `notification.title`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "title", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_title));

  /**
   * PushRelayMessage:body:
   *
   * The envelope's `notification.body`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "body", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_body));

  /**
   * PushRelayMessage:tag:
   *
   * The envelope's `notification.tag`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "tag", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_tag));

  /**
   * PushRelayMessage:action:
   *
   * The envelope's `notification.action`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "action", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_action));
}

static void
install_notification (GObjectClass *object_class)
{
  /**
   * PushRelayMessage:image:
   *
   * The envelope's `notification.image`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "image", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_image));

  /**
   * PushRelayMessage:icon:
   *
   * The envelope's `notification.icon`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "icon", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_icon));

  /**
   * PushRelayMessage:sound:
   *
   * The envelope's `notification.sound`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "sound", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_sound));

  /**
   * PushRelayMessage:color:
   *
   * The envelope's `notification.color`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "color", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_color));

  /**
   * PushRelayMessage:channel-id:
   *
   * The envelope's `notification.channelId`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "channel-id", G_TYPE_STRING,
                         G_CALLBACK (push_relay_message_get_channel_id));

  /**
   * PushRelayMessage:badge:
   *
   * The envelope's `notification.badge`, or -1.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "badge", G_TYPE_INT,
                         G_CALLBACK (push_relay_message_get_badge));

  /**
   * PushRelayMessage:critical:
   *
   * The envelope's `notification.critical`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "critical", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_message_get_critical));

  /**
   * PushRelayMessage:content-available:
   *
   * The envelope's `notification.contentAvailable`.
   *
   * Since: 0.2
   */
  client_install_getter (object_class, "content-available", G_TYPE_BOOLEAN,
                         G_CALLBACK (push_relay_message_get_content_available));
}

void
client_message_install_properties (GObjectClass *object_class)
{
  object_class->get_property = client_get_property_by_getter;
  install_entry (object_class);
  install_extras (object_class);
  install_envelope (object_class);
  install_notification (object_class);
}
