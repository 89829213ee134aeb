/* Makes the apps' calls, and checks their answers. */
#include "actors.h"

#include "push-relay-error.h"
#include "trace.h"

typedef struct {
  Call call;
  Actor *actor;
  RelaySubscribeOptions options;
  guint number;
} ActorCall;

static void
free_call (gpointer call)
{
  call_clear (call);
  g_free (call);
}

void
actors_init (Actors *self, guint32 seed)
{
  static const char *const names[ACTORS] = {"org.example.A", "org.example.B", "org.example.C",
                                            "org.example.C/work"};

  self->rig = rig_new (seed);
  self->calls = g_ptr_array_new_with_free_func (free_call);
  for (guint i = 0; i < ACTORS; i++) {
    self->all[i] = (Actor){
        .name = names[i],
        .shown = g_ptr_array_new (),
        .topics = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
        .received = {g_hash_table_new (NULL, NULL), g_hash_table_new (NULL, NULL)},
        .due = g_ptr_array_new (),
    };
  }
}

void
actors_clear (Actors *self)
{
  rig_free (self->rig);
  g_ptr_array_unref (self->calls);
  for (guint i = 0; i < ACTORS; i++) {
    g_ptr_array_unref (self->all[i].shown);
    g_hash_table_unref (self->all[i].topics);
    for (guint url = 0; url < URLS; url++)
      g_hash_table_unref (self->all[i].received[url]);
    g_ptr_array_unref (self->all[i].due);
  }
}

gboolean
actor_may_be_sealed (Actors *self, const Actor *actor)
{
  return actor->ticket != NULL && actor->ticket->kind == APPWRITE_CREDENTIAL_SESSION &&
         !model_accepts (&self->rig->model, actor->ticket);
}

gboolean
actor_may_have_proof (const Actor *actor)
{
  for (guint i = 0; i < actor->shown->len; i++) {
    if (((const Ticket *) actor->shown->pdata[i])->was_accepted)
      return TRUE;
  }
  return FALSE;
}

/* Another user inherits the own topic alone. */
static void
follow_user (Actor *actor, const char *user)
{
  g_autofree char *own = g_strconcat ("users/", actor->ticket->user, NULL);
  Held *held = g_memdup2 (g_hash_table_lookup (actor->topics, own), sizeof (Held));

  g_hash_table_remove_all (actor->topics);
  if (held != NULL)
    g_hash_table_insert (actor->topics, g_strconcat ("users/", user, NULL), held);
}

/* The app's credential can no longer delete them, and we do not track which rows were its. */
static void
abandon_rows (Actors *self, const Actor *actor)
{
  GPtrArray *rows = self->rig->model.api.rows;
  GPtrArray *targets = self->rig->model.api.targets;

  for (guint i = 0; i < targets->len && actor->way.provider; i++) {
    ApiTarget *target = targets->pdata[i];

    target->abandoned |=
        ticket_is_for (actor->ticket, target->made_with->project, target->made_with->user);
  }
  for (guint i = 0; i < rows->len && actor->way.provider; i++) {
    ApiRow *row = rows->pdata[i];

    row->abandoned |= ticket_is_for (actor->ticket, row->target->made_with->project,
                                     row->target->made_with->user);
  }
}

void
actors_sign_in (Actors *self, Actor *actor, const Ticket *ticket, SignInWay way)
{
  static const char *const urls[URLS] = {"ws://broker.invalid", "ws://broker.invalid/v1"};
  RelaySignInOptions options = {.push_endpoint = urls[way.url],
                                .client_id = way.client_id,
                                .provider = way.provider ? "desk" : NULL};
  gboolean same_user = ticket_is_for (actor->ticket, ticket->project, ticket->user);
  g_auto (RelayStatus) status = {0};
  gboolean moves, clears_join = !same_user || !way.provider;
  GHashTableIter iter;
  Held *held;

  if (!rig_sign_in (self->rig, actor->name, ticket, &options, NULL))
    return;
  relay_get_status (self->rig->relay, actor->name, &status);
  moves = !same_user || actor->way.url != way.url || actor->way.client_id != way.client_id;
  REQUIRE (moves || g_str_equal (actor->client_id, status.client_id), "the client id has changed");

  if (moves) {
    if (actor->ticket != NULL && !same_user)
      follow_user (actor, ticket->user);
    g_ptr_array_set_size (actor->shown, 0);
    g_ptr_array_set_size (actor->due, 0);
  }
  if (clears_join) {
    abandon_rows (self, actor);
    actor->join_cleared_at = actor->calls;
  }
  g_hash_table_iter_init (&iter, actor->topics);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &held)) {
    held->joined &= !clears_join;
    held->has_cursor &= !moves;
  }
  actor->was_sealed |= actor_may_be_sealed (self, actor);
  actor->ticket = ticket;
  actor->way = way;
  actor->client_id = g_intern_string (status.client_id);
  g_ptr_array_add (actor->shown, (gpointer) ticket);
}

void
actors_sign_out (Actors *self, Actor *actor)
{
  trace ("%s signs out", actor->name);
  if (!relay_sign_out (self->rig->relay, actor->name, NULL))
    return;
  abandon_rows (self, actor);
  actor->ticket = NULL;
  g_ptr_array_set_size (actor->shown, 0);
  g_ptr_array_set_size (actor->due, 0);
  g_hash_table_remove_all (actor->topics);
  for (guint url = 0; url < URLS; url++)
    g_hash_table_remove_all (actor->received[url]);
}

static ActorCall *
add_call (Actors *self, Actor *actor, void (*on_answer) (Call *call))
{
  ActorCall *call = g_new (ActorCall, 1);

  *call = (ActorCall){{.rig = self->rig, .app = actor->name, .on_answer = on_answer}, actor};
  g_ptr_array_add (self->calls, call);
  return call;
}

static void
release_dues (Actor *actor, const char *topic)
{
  for (guint i = actor->due->len; i > 0; i--) {
    if (g_str_equal (((const Push *) actor->due->pdata[i - 1])->topic, topic))
      g_ptr_array_remove_index (actor->due, i - 1);
  }
}

static void
note_subscription (const ActorCall *call, const char *topic, gboolean joined)
{
  Held *held = g_hash_table_lookup (call->actor->topics, topic);

  if (held == NULL) {
    held = g_new0 (Held, 1);
    g_hash_table_insert (call->actor->topics, g_strdup (topic), held);
  }
  held->qos = (call->options.change.flags & RELAY_TOPIC_RETRY) != 0;
  held->joined = joined;
  held->call = MAX (held->call, call->number);
  if (held->qos == 0)
    release_dues (call->actor, topic);
}

static gboolean
drop_if_earlier (gpointer topic, gpointer held, gpointer user_data)
{
  const ActorCall *call = user_data;

  if (((const Held *) held)->call >= call->number)
    return FALSE;
  release_dues (call->actor, topic);
  return TRUE;
}

static void
on_subscribed (Call *call)
{
  ActorCall *self = (ActorCall *) call;
  const Ticket *ticket = self->actor->ticket;
  gboolean joins = (self->options.change.flags & RELAY_TOPIC_JOIN) &&
                   self->number > self->actor->join_cleared_at;

  for (GStrv topic = call->topics; topic != NULL && *topic != NULL; topic++) {
    REQUIRE (!self->options.wait || (ticket->was_accepted && (model_allows (ticket->user, *topic) ||
                                                              g_str_has_prefix (*topic, "club"))),
             "a call succeeded without the broker's consent");
    note_subscription (self, *topic, joins);
  }
  if (call->error == NULL) {
    if (self->options.exclusive)
      g_hash_table_foreach_remove (self->actor->topics, drop_if_earlier, self);
    return;
  }

  self->actor->keeps_rows |= joins && call->deadline - call->rig->clock->now <= G_TIME_SPAN_SECOND;
  if (g_error_matches (call->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_TOPIC_DENIED))
    REQUIRE (strstr (call->error->message, "news") == NULL &&
                 (strstr (call->error->message, "club") == NULL || !joins ||
                  !model_accepts (&call->rig->model, ticket)),
             "an allowed topic was reported as denied");
  if (g_error_matches (call->error, PUSH_RELAY_ERROR, PUSH_RELAY_ERROR_NOT_AUTHORIZED))
    REQUIRE (!model_accepts (&call->rig->model, ticket) || call->rig->secrets.locked,
             "a good credential was reported as refused");
}

void
actors_subscribe (Actors *self, Actor *actor, const char *const *topics,
                  const RelaySubscribeOptions *options)
{
  ActorCall *call = add_call (self, actor, on_subscribed);

  call->options = *options;
  call->number = ++actor->calls;
  call_subscribe (&call->call, topics, options);
}

void
actors_unsubscribe (Actors *self, Actor *actor, const char *const *topics)
{
  trace ("%s unsubscribes from %.20s", actor->name, topics[0]);
  if (!relay_unsubscribe (self->rig->relay, actor->name, topics, NULL))
    return;
  for (; *topics != NULL; topics++) {
    g_hash_table_remove (actor->topics, *topics);
    release_dues (actor, *topics);
  }
}

static void
on_received (Call *call)
{
  Actor *actor = ((ActorCall *) call)->actor;

  for (guint i = 0; i < call->pushes->len; i++) {
    Push *push = call->rig->model.pushes->pdata[g_array_index (call->pushes, guint, i)];
    gpointer id = GSIZE_TO_POINTER (g_array_index (call->ids, guint64, i));
    gpointer earlier = g_hash_table_lookup (actor->received[actor->way.url], push);

    REQUIRE (ticket_is_for (actor->ticket, push->project, push->user) &&
                 actor_may_have_proof (actor),
             "%s got push %u without proof", actor->name, push->number);
    REQUIRE (earlier == NULL || earlier == id, "%s got push %u twice", actor->name, push->number);
    g_hash_table_insert (actor->received[actor->way.url], push, id);
  }
}

void
actors_receive (Actors *self, Actor *actor, gint64 timeout, gboolean acknowledge)
{
  call_receive (&add_call (self, actor, on_received)->call,
                &(RelayReadOptions){0, timeout, 4096, acknowledge});
}

void
actors_push (Actors *self, const Ticket *to, const char *topic)
{
  Push *push = model_push (&self->rig->model, to->project, to->user, topic);

  for (Actor *actor = self->all; actor < self->all + ACTORS; actor++) {
    const Held *held = g_hash_table_lookup (actor->topics, topic);

    if (ticket_is_for (actor->ticket, to->project, to->user) && held != NULL && held->has_cursor &&
        held->qos > 0 && model_allows (to->user, topic))
      g_ptr_array_add (actor->due, push);
  }
}
