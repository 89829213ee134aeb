/* Answers the core's HTTP requests. */
#include "api-model.h"

#include "trace.h"
#include "util/json.h"

typedef struct {
  RelayHttpCall call;
  Api *api;
  RelayTimer *timer;
  gint64 deadline;
  char *line; /* "METHOD /path" */
  JsonObject *body;
  Ticket *ticket;
  RelayHttpCallback callback;
  gpointer user_data;
} Request;

static void
free_target (gpointer data)
{
  ApiTarget *target = data;

  g_free (target->id);
  g_free (target->identifier);
  g_free (target);
}

static void
free_row (gpointer data)
{
  ApiRow *row = data;

  g_free (row->id);
  g_free (row->topic);
  g_free (row);
}

const ApiTarget *
api_find_target (Api *self, const char *id)
{
  for (guint i = 0; i < self->targets->len; i++) {
    if (g_str_equal (((ApiTarget *) self->targets->pdata[i])->id, id))
      return self->targets->pdata[i];
  }
  return NULL;
}

const ApiRow *
api_find_row (Api *self, const ApiTarget *target, const char *topic)
{
  for (guint i = 0; i < self->rows->len; i++) {
    const ApiRow *row = self->rows->pdata[i];

    if (row->target == target && g_str_equal (row->topic, topic))
      return row;
  }
  return NULL;
}

gboolean
api_is_subscriber (Api *self, const Ticket *user, const char *topic)
{
  for (guint i = 0; i < self->rows->len; i++) {
    const ApiRow *row = self->rows->pdata[i];

    if (ticket_is_for (row->target->made_with, user->project, user->user) &&
        g_str_equal (row->topic, topic))
      return TRUE;
  }
  return FALSE;
}

static void
remove_target (Api *self, const ApiTarget *target)
{
  for (guint i = self->rows->len; i > 0; i--) {
    if (((ApiRow *) self->rows->pdata[i - 1])->target == target)
      g_ptr_array_remove_index (self->rows, i - 1);
  }
  g_ptr_array_remove (self->targets, (gpointer) target);
}

void
api_delete_targets (Api *self, guint session, gboolean also_of_jwts)
{
  for (guint i = self->targets->len; i > 0; i--) {
    const ApiTarget *target = self->targets->pdata[i - 1];

    if (target->made_with->session == session &&
        (also_of_jwts || target->made_with->kind == APPWRITE_CREDENTIAL_SESSION))
      remove_target (self, target);
  }
}

static guint
refuse (GString *reply, guint status, const char *type)
{
  g_string_printf (reply, "{\"type\":\"%s\"}", type);
  return status;
}

static guint
list_targets (Api *self, const Ticket *ticket, GString *reply)
{
  g_string_assign (reply, "{\"targets\":[0");
  for (guint i = 0; i < self->targets->len; i++) {
    const ApiTarget *target = self->targets->pdata[i];

    if (ticket_is_for (target->made_with, ticket->project, ticket->user))
      g_string_append_printf (reply,
                              ",{\"$id\":\"%s\",\"identifier\":\"%s\",\"providerId\":\"desk\"}",
                              target->id, target->identifier);
  }
  g_string_append (reply, "]}");
  return 200;
}

static guint
create_target (Api *self, const Request *request, GString *reply)
{
  const char *id = relay_json_get_string (request->body, "targetId");
  ApiTarget *target = NULL;

  for (guint i = 0; self->one_target_per_session && i < self->targets->len; i++) {
    if (((ApiTarget *) self->targets->pdata[i])->made_with == request->ticket &&
        request->ticket->kind == APPWRITE_CREDENTIAL_SESSION)
      target = self->targets->pdata[i];
  }
  if (target == NULL && api_find_target (self, id) != NULL)
    return refuse (reply, 409, "user_target_already_exists");
  if (target == NULL) {
    target = g_new (ApiTarget, 1);
    *target = (ApiTarget){g_strdup (id), NULL, request->ticket};
    g_ptr_array_add (self->targets, target);
  }
  g_free (target->identifier);
  target->identifier = g_strdup (relay_json_get_string (request->body, "identifier"));
  g_string_printf (reply, "{\"$id\":\"%s\"}", target->id);
  return 201;
}

static guint
create_row (Api *self, const Request *request, const char *topic, GString *reply)
{
  const ApiTarget *target =
      api_find_target (self, relay_json_get_string (request->body, "targetId"));
  ApiRow *row = (ApiRow *) api_find_row (self, target, topic);

  if (g_str_equal (topic, "staff"))
    return refuse (reply, 401, "user_unauthorized");
  if (!g_str_has_prefix (topic, "club") && !g_str_has_prefix (topic, "news"))
    return refuse (reply, 404, "topic_not_found");
  if (target == NULL)
    return refuse (reply, 404, "user_target_not_found");
  REQUIRE (ticket_is_for (target->made_with, request->ticket->project, request->ticket->user),
           "a row was asked for on another user's target");
  if (row != NULL) {
    row->abandoned = FALSE;
    return refuse (reply, 409, "subscriber_already_exists");
  }
  row = g_new (ApiRow, 1);
  *row = (ApiRow){g_strdup (relay_json_get_string (request->body, "subscriberId")), target,
                  g_strdup (topic)};
  g_ptr_array_add (self->rows, row);
  g_string_printf (reply, "{\"$id\":\"%s\"}", row->id);
  return 201;
}

static guint
delete_row (Api *self, const char *id, GString *reply)
{
  for (guint i = 0; i < self->rows->len; i++) {
    if (g_str_equal (((ApiRow *) self->rows->pdata[i])->id, id)) {
      g_ptr_array_remove_index (self->rows, i);
      return 204;
    }
  }
  return refuse (reply, 404, "subscriber_not_found");
}

static guint
delete_target (Api *self, const Request *request, const char *id, GString *reply)
{
  const ApiTarget *target = api_find_target (self, id);

  if (target == NULL)
    return refuse (reply, 404, "user_target_not_found");
  REQUIRE (ticket_is_for (target->made_with, request->ticket->project, request->ticket->user),
           "another user's target was deleted");
  remove_target (self, target);
  return 204;
}

static guint
perform (const Request *request, GString *reply)
{
  Api *self = request->api;
  g_auto (GStrv) parts = g_strsplit (request->line, "/", -1);

  if (self->rate_limit_end > self->network->clock->now)
    return refuse (reply, 429, "general_rate_limit_exceeded");
  if (self->outage != 0)
    return refuse (reply, self->outage, "general_server_error");
  if (request->ticket->valid_until <= self->network->clock->now)
    return refuse (reply, 401, "general_unauthorized_scope");

  self->authorized_requests++;
  if (g_str_equal (request->line, "GET /account"))
    return list_targets (self, request->ticket, reply);
  if (g_str_equal (request->line, "POST /account/targets/push"))
    return create_target (self, request, reply);
  if (g_str_has_prefix (request->line, "DELETE /account/targets/"))
    return delete_target (self, request, parts[3], reply);
  if (g_str_has_prefix (request->line, "POST /messaging/topics/"))
    return create_row (self, request, parts[3], reply);
  REQUIRE (g_str_has_prefix (request->line, "DELETE /messaging/topics/"), "an unknown route");
  return delete_row (self, parts[5], reply);
}

static void
free_request (Request *request)
{
  request->api->open_calls--;
  request->api->network->clock->clock.free_timer (request->timer);
  g_clear_pointer (&request->body, json_object_unref);
  g_free (request->line);
  g_free (request);
}

static gboolean
by_chance (Api *self, gint32 one_in)
{
  return self->network->rough && g_rand_int_range (self->network->clock->rand, 0, one_in) == 0;
}

static void
answer (gpointer user_data)
{
  Request *request = user_data;
  Api *self = request->api;
  FakeClock *clock = self->network->clock;
  g_autoptr (GString) body = g_string_new (NULL);
  g_autofree char *reset = g_strdup_printf (
      "%" G_GINT64_FORMAT, (clock->date + self->rate_limit_end) / G_USEC_PER_SEC + 1);
  RelayHttpReply reply = {.headers = (const char *const[]){"X-RateLimit-Reset", reset, NULL}};

  if (!self->network->down)
    reply.status = perform (request, body);
  trace ("  %s: %u", request->line, reply.status);
  reply.body = body->str;
  reply.body_length = body->len;
  if (reply.status == 0 || clock->now >= request->deadline || by_chance (self, 15))
    reply = (RelayHttpReply){.failure = "The reply was lost."};
  request->callback (&reply, request->user_data);
  free_request (request);
}

/* The server may have received it all the same. */
static void
cancel (RelayHttpCall *call)
{
  Request *request = (Request *) call;
  g_autoptr (GString) body = g_string_new (NULL);

  if (by_chance (request->api, 2))
    trace ("  %s, cancelled: %u", request->line, perform (request, body));
  free_request (request);
}

static RelayHttpCall *
start_request (RelayConnector *connector, const RelayHttpRequest *http, RelayHttpCallback callback,
               gpointer user_data)
{
  Network *network = (Network *) connector;
  Api *self = network->api;
  RelayClock *clock = &network->clock->clock;
  Request *request = g_new (Request, 1);

  REQUIRE (g_str_has_prefix (http->url, "http://api.invalid/"), "a request went to %s", http->url);
  *request = (Request){
      {cancel},
      self,
      clock->new_timer (clock, answer, request),
      network->clock->now + http->timeout_seconds * G_TIME_SPAN_SECOND,
      g_strconcat (http->method, " ", http->url + strlen ("http://api.invalid"), NULL),
      http->body != NULL ? relay_json_parse_object (http->body, strlen (http->body)) : NULL,
      ticket_find (self->tickets, http->headers[3], http->headers[1]),
      callback,
      user_data,
  };
  gint64 due = network_draw_time (network) + self->latency;

  clock->set_timer (request->timer, MIN (due, request->deadline));
  self->requests++;
  self->open_calls++;
  return &request->call;
}

void
api_init (Api *self, Network *network, GPtrArray *tickets)
{
  *self = (Api){network, tickets, g_ptr_array_new_with_free_func (free_target),
                g_ptr_array_new_with_free_func (free_row)};
  network->connector.request = start_request;
  network->api = self;
}

void
api_clear (Api *self)
{
  REQUIRE (self->open_calls == 0, "a request was left open");
  g_ptr_array_unref (self->rows);
  g_ptr_array_unref (self->targets);
}
