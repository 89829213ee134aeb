/* The real core, MQTT session and store, among fakes that run in virtual time. */
#include "core-rig.h"

#include "store/database.h"
#include "store/open.h"
#include "trace.h"

static void
secrets_open (RelaySecretStore *port, const char *const *keys)
{
  GHashTable *secrets = ((FakeSecretStore *) port)->secrets;

  REQUIRE (g_strv_length ((GStrv) keys) == g_hash_table_size (secrets),
           "the secret store holds a credential of no app, or lacks one");
}

static RelaySecretState
secrets_get (RelaySecretStore *secrets, const char *key, const char **secret)
{
  FakeSecretStore *self = (FakeSecretStore *) secrets;

  *secret = g_hash_table_lookup (self->secrets, key);
  REQUIRE (*secret != NULL, "a credential that is in use was removed");
  return self->locked ? RELAY_SECRET_LOCKED : RELAY_SECRET_FOUND;
}

static gboolean
secrets_put (RelaySecretStore *secrets, const char *key, const char *app, const char *secret,
             GError **error)
{
  return g_hash_table_insert (((FakeSecretStore *) secrets)->secrets, g_strdup (key),
                              g_strdup (secret));
}

static void
secrets_remove (RelaySecretStore *secrets, const char *key)
{
  g_hash_table_remove (((FakeSecretStore *) secrets)->secrets, key);
}

static const char *
secrets_locate (RelaySecretStore *secrets, const char *key)
{
  return "keyring";
}

static void
secrets_ask_again (RelaySecretStore *secrets)
{
}

guint
rig_count (Rig *self, const char *what, const char *app)
{
  g_autofree char *key = g_strconcat (what, " ", app, NULL);

  return GPOINTER_TO_UINT (g_hash_table_lookup (self->counts, key));
}

static void
count (Rig *self, const char *what, const char *app)
{
  trace ("  %s %s", what, app);
  g_hash_table_insert (self->counts, g_strconcat (what, " ", app, NULL),
                       GUINT_TO_POINTER (rig_count (self, what, app) + 1));
}

static void
on_set_listener (RelayDesktop *desktop, const RelayDesktopListener *listener, gpointer user_data)
{
}

static void
on_offer (RelayDesktop *desktop, const char *app, gint64 inbox, const RelayTopicOptions *options,
          RelayArrival *arrival)
{
  count ((Rig *) desktop, "offer", app);
}

static void
ignore (RelayDesktop *desktop)
{
}

static void
on_end_batch (RelayDesktop *desktop, gboolean stored)
{
}

static void
on_set_alert (RelayDesktop *desktop, const char *app, RelayAlert alert, gboolean raised)
{
  Rig *self = (Rig *) desktop;
  static const char *const words[][2] = {
      [RELAY_ALERT_SIGN_IN] = {"raise", "lower"},
      [RELAY_ALERT_KEYRING_LOCKED] = {"raise-keyring", "lower-keyring"},
      [RELAY_ALERT_DISK_FULL] = {"raise-disk", "lower-disk"},
  };
  const char *raise = words[alert][0];
  const char *lower = words[alert][1];

  if (raised != (rig_count (self, raise, app) > rig_count (self, lower, app)))
    count (self, raised ? raise : lower, app);
}

static void
on_signed_out (RelayDesktop *desktop, const char *app)
{
  on_set_alert (desktop, app, RELAY_ALERT_SIGN_IN, FALSE);
  on_set_alert (desktop, app, RELAY_ALERT_KEYRING_LOCKED, FALSE);
}

static void
on_signed_in (RelayDesktop *desktop, const char *app, RelayAccountChange change)
{
  if (change != RELAY_SAME_ACCOUNT)
    on_signed_out (desktop, app);
}

static void
on_session_ended (RelayDesktop *desktop, const char *app)
{
  count ((Rig *) desktop, "ended", app);
}

static void
on_read_status (RelayDesktop *desktop, const char *app, RelayDesktopStatus *status)
{
  *status = (RelayDesktopStatus){.name = ""};
}

static gboolean
on_is_focused (RelayDesktop *desktop, const char *app)
{
  return ((Rig *) desktop)->focused;
}

static void
on_wake (RelayDesktop *desktop, const char *app)
{
  count ((Rig *) desktop, "wake", app);
}

static void
on_state (const char *app, RelayState state, gpointer self)
{
  trace ("  %s is in state %d", app, state);
}

static void
on_status (const char *app, gpointer self)
{
  count (self, "status", app);
}

static void
on_subscriptions (const char *app, gpointer self)
{
  count (self, "subscriptions", app);
}

static void
on_available (const char *app, gpointer self)
{
  count (self, "available", app);
}

static void
on_expiring (const char *app, gint64 expires, gpointer self)
{
  count (self, "expiring", app);
}

static void
on_connections (guint connections, gpointer self)
{
  trace ("  %u connections", connections);
}

static void
start (Rig *self)
{
  static const RelayListener listener = {on_state,     on_status,   on_subscriptions,
                                         on_available, on_expiring, on_connections};
  RelayContext context = {
      &self->clock->clock, &self->model.network.connector,
      self->store,         &self->secrets.port,
      &self->desktop,      "install",
  };

  self->relay = relay_new (&context, &listener, self, NULL);
  REQUIRE (self->relay != NULL, "the core did not start");
}

Rig *
rig_new (guint32 seed)
{
  Rig *self = g_new0 (Rig, 1);

  self->desktop = (RelayDesktop){
      .wake = on_wake,
      .set_listener = on_set_listener,
      .offer = on_offer,
      .write_batch = ignore,
      .end_batch = on_end_batch,
      .signed_in = on_signed_in,
      .signed_out = on_signed_out,
      .session_ended = on_session_ended,
      .set_alert = on_set_alert,
      .read_status = on_read_status,
      .is_focused = on_is_focused,
      .resumed = ignore,
  };
  self->clock = fake_clock_new (seed);
  trace_begin (self->clock, seed);
  model_init (&self->model, self->clock);
  self->secrets.port = (RelaySecretStore){secrets_open,   secrets_get,    secrets_put,
                                          secrets_remove, secrets_locate, secrets_ask_again};
  self->secrets.secrets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->store = relay_store_open (NULL, NULL);
  start (self);
  return self;
}

void
rig_free (Rig *self)
{
  relay_free (self->relay);
  relay_store_free (self->store);
  model_clear (&self->model);
  g_hash_table_unref (self->secrets.secrets);
  g_hash_table_unref (self->counts);
  fake_clock_free (self->clock);
  g_free (self);
}

/* CONNECTs are counted by one run of the daemon alone. */
static gboolean
is_forgotten (gpointer key, gpointer times, gpointer self)
{
  return g_ascii_strtoull (key, NULL, 10) == MQTT_PACKET_CONNECT ||
         ((Rig *) self)->may_forget_subscribes;
}

void
rig_restart (Rig *self)
{
  trace ("restart");
  relay_free (self->relay);
  g_hash_table_foreach_remove (self->model.packet_times, is_forgotten, self);
  start (self);
}

void
rig_set_disk_full (Rig *self, gboolean full)
{
  trace ("disk full: %d", full);
  self->may_forget_subscribes |= full;
  relay_db_script (self->store, full ? "PRAGMA query_only = ON" : "PRAGMA query_only = OFF");
}

void
rig_set_keyring_locked (Rig *self, gboolean locked)
{
  trace ("keyring locked: %d", locked);
  self->secrets.locked = locked;
  relay_secrets_changed (self->relay);
}

gboolean
rig_sign_in (Rig *self, const char *app, const Ticket *ticket, const RelaySignInOptions *options,
             GError **error)
{
  RelaySignInOptions given = options != NULL ? *options : (RelaySignInOptions){0};

  trace ("%s signs in as %s/%s with ticket %u (%s)", app, ticket->project, ticket->user,
         ticket->number, model_accepts (&self->model, ticket) ? "good" : "bad");
  if (given.push_endpoint == NULL)
    given.push_endpoint = "ws://broker.invalid";
  given.endpoint = "http://api.invalid";
  given.project = ticket->project;
  *(ticket->kind == APPWRITE_CREDENTIAL_JWT ? &given.jwt : &given.session) = ticket->secret;
  return relay_sign_in (self->relay, app, &given, error);
}

static void
answer (Call *self, const GError *error)
{
  trace ("  a call of %s ends: %s", self->app, error != NULL ? error->message : "well");
  REQUIRE (!self->answered, "a call was answered twice");
  REQUIRE (self->rig->clock->now <= self->deadline, "a call was answered late");
  self->answered = TRUE;
  self->error = error != NULL ? g_error_copy (error) : NULL;
  if (self->on_answer != NULL)
    self->on_answer (self);
}

static void
on_subscribed (const char *const *topics, const GError *error, gpointer user_data)
{
  Call *self = user_data;

  self->topics = g_strdupv ((GStrv) topics);
  answer (self, error);
}

void
call_subscribe (Call *self, const char *const *topics, const RelaySubscribeOptions *options)
{
  trace ("%s subscribes to %.20s, of %u; flags %x of %x, wait %d, exclusive %d", self->app,
         topics[0] != NULL ? topics[0] : "its own", g_strv_length ((GStrv) topics),
         options->change.flags, options->change.given, options->wait, options->exclusive);
  self->deadline = self->rig->clock->now + (options->wait ? 20 * G_TIME_SPAN_SECOND : 0);
  relay_subscribe (self->rig->relay, self->app, topics, options, on_subscribed, self);
}

static void
on_received (GPtrArray *entries, const GError *error, gpointer user_data)
{
  Call *self = user_data;

  for (guint i = 0; entries != NULL && i < entries->len; i++) {
    const RelayEntry *entry = entries->pdata[i];
    guint number = (guint) g_ascii_strtoull (
        (const char *) entry->message.payload + strlen ("{\"messageId\":\""), NULL, 10);

    g_array_append_val (self->pushes, number);
    g_array_append_val (self->ids, entry->id);
  }
  answer (self, error);
}

void
call_receive (Call *self, const RelayReadOptions *options)
{
  trace ("%s receives", self->app);
  self->deadline = self->rig->clock->now + options->timeout;
  self->pushes = g_array_new (FALSE, FALSE, sizeof (guint));
  self->ids = g_array_new (FALSE, FALSE, sizeof (guint64));
  relay_receive (self->rig->relay, self->app, self->app, options, on_received, self);
}

void
call_clear (Call *self)
{
  g_clear_error (&self->error);
  g_clear_pointer (&self->topics, g_strfreev);
  g_clear_pointer (&self->pushes, g_array_unref);
  g_clear_pointer (&self->ids, g_array_unref);
}
