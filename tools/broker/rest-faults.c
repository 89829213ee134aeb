/* Journals each REST call, and fails it on demand. */
#include "rest-faults.h"

#include "port.h"
#include "request.h"
#include "rest-api.h"

#include <string.h>

#define OVERSIZED_BYTES ((gsize) 32 * 1024 * 1024)
#define MAX_JOURNALED_BODY 65536

struct BrokerRestFaults {
  Broker *broker; /* (unowned) */
  GArray *faults; /* (owned) BrokerRestFault, with interned strings */
  GQueue hanging; /* (owned) HangingCall */
};

typedef struct {
  SoupServerMessage *message; /* (owned) */
  JsonObject *record;         /* (owned) */
  gboolean served;
  gboolean finished; /* its connection has gone */
} HangingCall;

/* The journal */

static JsonObject *
describe_call (SoupServerMessage *message)
{
  static const char *const members[][2] = {
      {"project", "X-Appwrite-Project"},
      {"session", "X-Appwrite-Session"},
      {"jwt", "X-Appwrite-JWT"},
      {"key", "X-Appwrite-Key"},
      {"origin", "Origin"},
  };
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (message);
  const SoupMessageBody *body = soup_server_message_get_request_body (message);
  g_autofree char *text = g_strndup (body->data, (gsize) MIN (body->length, MAX_JOURNALED_BODY));
  JsonObject *record = json_object_new ();

  json_object_set_double_member (record, "time", (double) g_get_monotonic_time () / G_USEC_PER_SEC);
  json_object_set_string_member (record, "method", soup_server_message_get_method (message));
  json_object_set_string_member (record, "path",
                                 g_uri_get_path (soup_server_message_get_uri (message)));
  for (gsize i = 0; i < G_N_ELEMENTS (members); i++)
    json_object_set_string_member (record, members[i][0],
                                   soup_message_headers_get_one (headers, members[i][1]));
  json_object_set_string_member (record, "text", text != NULL ? text : "");
  json_object_set_null_member (record, "status");
  return record;
}

static void
note_status (JsonObject *record, SoupServerMessage *message)
{
  json_object_set_int_member (record, "status", soup_server_message_get_status (message));
}

/* Hanging */

static void
on_finished (HangingCall *call)
{
  call->finished = TRUE;
}

static void
hang (BrokerRestFaults *self, SoupServerMessage *message, JsonObject *record, gboolean served)
{
  HangingCall *call = g_new0 (HangingCall, 1);

  *call = (HangingCall){g_object_ref (message), json_object_ref (record), served};
  g_signal_connect_swapped (message, "finished", G_CALLBACK (on_finished), call);
  g_signal_connect_swapped (message, "disconnected", G_CALLBACK (on_finished), call);
  soup_server_message_pause (message);
  g_queue_push_tail (&self->hanging, call);
}

static void
hanging_call_free (gpointer data)
{
  HangingCall *call = data;

  g_signal_handlers_disconnect_by_data (call->message, call);
  g_object_unref (call->message);
  json_object_unref (call->record);
  g_free (call);
}

void
broker_rest_faults_clear (BrokerRestFaults *self)
{
  g_array_set_size (self->faults, 0);
  while (self->hanging.length > 0) {
    HangingCall *call = g_queue_pop_head (&self->hanging);

    if (!call->finished) {
      if (!call->served)
        broker_rest_serve (self->broker, call->message);
      note_status (call->record, call->message);
      soup_server_message_unpause (call->message);
    }
    hanging_call_free (call);
  }
}

/* Wrong answers */

static void
answer_status (Broker *broker, SoupServerMessage *message, const BrokerRestFault *fault)
{
  gboolean limited = fault->status == 429;
  const char *type = limited ? "general_rate_limit_exceeded" : "general_server_error";
  g_autofree char *reset =
      g_strdup_printf ("%" G_GINT64_FORMAT, g_get_real_time () / G_USEC_PER_SEC + fault->reset);
  g_auto (BrokerCall) call;

  broker_call_init (&call, broker, message);
  broker_call_fail (&call, fault->status, fault->type != NULL ? fault->type : type, "%s",
                    limited ? BROKER_RATE_LIMITED : soup_status_get_phrase (fault->status));
  if (limited)
    soup_message_headers_replace (soup_server_message_get_response_headers (message),
                                  "X-RateLimit-Reset", reset);
}

/* It is JSON, so that only a client's bound on the size can refuse it. */
static void
answer_oversized (SoupServerMessage *message)
{
  char *text = g_strnfill (OVERSIZED_BYTES, ' ');

  text[0] = '{';
  text[OVERSIZED_BYTES - 1] = '}';
  soup_server_message_set_status (message, SOUP_STATUS_OK, NULL);
  soup_server_message_set_response (message, "application/json", SOUP_MEMORY_TAKE, text,
                                    OVERSIZED_BYTES);
}

static void
answer_wrongly (Broker *broker, SoupServerMessage *message, const BrokerRestFault *fault)
{
  soup_message_body_truncate (soup_server_message_get_response_body (message));
  if (fault->kind == BROKER_REST_FAULT_OVERSIZE)
    answer_oversized (message);
  else if (fault->kind == BROKER_REST_FAULT_REDIRECT)
    soup_server_message_set_redirect (message, SOUP_STATUS_TEMPORARY_REDIRECT, "/elsewhere");
  else
    answer_status (broker, message, fault);
}

/* Serving */

static gboolean
take_fault (BrokerRestFaults *self, SoupServerMessage *message, BrokerRestFault *taken)
{
  const char *method = soup_server_message_get_method (message);
  const char *path = g_uri_get_path (soup_server_message_get_uri (message));

  for (guint i = 0; i < self->faults->len; i++) {
    BrokerRestFault *fault = &g_array_index (self->faults, BrokerRestFault, i);

    if ((fault->method != NULL && g_ascii_strcasecmp (fault->method, method) != 0) ||
        (fault->path != NULL && strstr (path, fault->path) == NULL))
      continue;
    *taken = *fault;
    if (fault->count > 0 && --fault->count == 0)
      g_array_remove_index (self->faults, i);
    return TRUE;
  }
  return FALSE;
}

void
broker_rest_faults_serve (BrokerRestFaults *self, SoupServerMessage *message)
{
  g_autoptr (JsonObject) record = describe_call (message);
  BrokerRestFault fault = {0};
  gboolean hit = take_fault (self, message, &fault);

  broker_journal_add_call (&self->broker->journal, record);
  if (!hit || fault.after)
    broker_rest_serve (self->broker, message);

  if (fault.kind == BROKER_REST_FAULT_HANG) {
    hang (self, message, record, fault.after);
  } else if (fault.kind == BROKER_REST_FAULT_DROP) {
    g_socket_shutdown (broker_request_get_socket (message), TRUE, TRUE, NULL);
  } else {
    if (hit)
      answer_wrongly (self->broker, message, &fault);
    note_status (record, message);
  }
}

void
broker_rest_faults_add (BrokerRestFaults *self, const BrokerRestFault *fault)
{
  BrokerRestFault copy = *fault;

  copy.method = g_intern_string (fault->method);
  copy.path = g_intern_string (fault->path);
  copy.type = g_intern_string (fault->type);
  g_array_append_val (self->faults, copy);
}

BrokerRestFaults *
broker_rest_faults_new (Broker *broker)
{
  BrokerRestFaults *self = g_new0 (BrokerRestFaults, 1);

  self->broker = broker;
  self->faults = g_array_new (FALSE, FALSE, sizeof (BrokerRestFault));
  return self;
}

void
broker_rest_faults_free (BrokerRestFaults *self)
{
  g_queue_clear_full (&self->hanging, hanging_call_free);
  g_array_unref (self->faults);
  g_free (self);
}
