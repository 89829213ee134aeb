/* Compares the connections that an account has with those that its apps need. */
#include "core/connection.h"

#include "appwrite/broker-limits.h"
#include "core/account.h"
#include "core/app.h"
#include "core/limits.h"

#define STORAGE_TRIAL_INTERVAL (2 * G_TIME_SPAN_SECOND)

/* Leaves room for attempts that reach the broker late, and for the user's other devices. AUTH is
 * counted too. */
enum {
  CONNECT_BURST = 40,
  CONNECT_SECONDS = 1,
};
G_STATIC_ASSERT (CONNECT_BURST + 60 / CONNECT_SECONDS < APPWRITE_CONNECTS_PER_MINUTE);
static const RelayRate connect_rate = {CONNECT_BURST, (gint64) CONNECT_SECONDS *G_USEC_PER_SEC};

/* How good a credential is for the connection to run on, worst first. */
typedef enum {
  RANK_UNUSABLE,
  RANK_REFUSED, /* but due for another try */
  RANK_UNPROVEN_APP,
  RANK_PROVEN_APP,
  RANK_LAPSED, /* accepted although it looks expired */
  RANK_ACCEPTED,
} Rank;

static gboolean
is_rested (gpointer key, gpointer pacer, gpointer now)
{
  return ((RelayPacer *) pacer)->rested_at <= *(gint64 *) now;
}

/* The broker counts by project and user, whatever the URL or client id. */
static gboolean
take_turn (RelayAccount *self)
{
  GHashTable *pacers = self->relay->connect_pacers;
  g_autofree char *key = g_strconcat (self->project, "\n", self->user_id, NULL);
  RelayPacer *pacer = g_hash_table_lookup (pacers, key);

  if (pacer == NULL) {
    g_hash_table_foreach_remove (pacers, is_rested, &self->now);
    pacer = g_new0 (RelayPacer, 1);
    g_hash_table_insert (pacers, g_steal_pointer (&key), pacer);
  }
  if (!relay_account_is_due (self, relay_pacer_next_turn (pacer, &connect_rate)))
    return FALSE;
  relay_pacer_take_turn (pacer, &connect_rate, self->now);
  return TRUE;
}

static Rank
rank_app (RelayAccount *self, const RelayApp *app)
{
  const RelayCredential *credential = app->credential;

  if (credential == NULL || !relay_app_is_active (app))
    return RANK_UNUSABLE;
  if (credential->verdict == RELAY_VERDICT_REFUSED)
    return relay_account_is_due (self, credential->ask_again_at) ? RANK_REFUSED : RANK_UNUSABLE;
  if (credential->verdict == RELAY_VERDICT_UNKNOWN)
    return relay_app_is_proven (app) ? RANK_PROVEN_APP : RANK_UNPROVEN_APP;
  return relay_account_is_past (self, credential->expires) ? RANK_LAPSED : RANK_ACCEPTED;
}

/* The best credential of `at_least` that rank, or NULL. Among equals, the present one stays. */
static RelayCredential *
choose_credential (RelayAccount *self, Rank at_least)
{
  RelayCredential *best = NULL;
  Rank best_rank = at_least;

  for (guint i = 0; i < self->apps->len; i++) {
    const RelayApp *app = self->apps->pdata[i];
    Rank rank = rank_app (self, app);
    gboolean is_present = self->link != NULL && self->link->credential == app->credential;

    if (rank > best_rank || (rank == best_rank && (best == NULL || is_present))) {
      best = app->credential;
      best_rank = rank;
    }
  }
  return best;
}

gboolean
relay_connection_is_possible (RelayAccount *self)
{
  return choose_credential (self, RANK_UNPROVEN_APP) != NULL;
}

/* Who among the apps that need the connection holds a credential, and who does not. */
typedef struct {
  gboolean held;
  gboolean awaited; /* by a waiting call of an app that holds it */
  gboolean anyone_waits;
  gboolean anyone_active;
  gboolean others_depend; /* an app that does not hold it receives */
} Interest;

static Interest
find_interest (RelayAccount *self, const RelayCredential *credential)
{
  Interest interest = {0};

  for (guint i = 0; i < self->apps->len; i++) {
    const RelayApp *app = self->apps->pdata[i];
    gboolean holds = app->credential == credential;

    if (!relay_app_is_active (app))
      continue;
    interest.anyone_active = TRUE;
    interest.anyone_waits |= app->claims->len > 0;
    interest.held |= holds;
    interest.awaited |= holds && app->claims->len > 0;
    interest.others_depend |= !holds && relay_app_is_proven (app);
  }
  return interest;
}

/* An expired JWT would leave the connection open but silent, so the broker is asked about it. */
static void
doubt_expired (RelayAccount *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    const RelayApp *app = self->apps->pdata[i];

    if (relay_app_has_verdict (app, RELAY_VERDICT_ACCEPTED) &&
        relay_account_is_past (self, app->credential->expires) &&
        relay_account_is_due (self, app->credential->ask_again_at))
      relay_credential_doubt (app->credential);
  }
}

void
relay_connection_close (RelayLink **slot)
{
  if (*slot != NULL)
    relay_link_close (g_steal_pointer (slot), FALSE);
}

void
relay_connection_close_all (RelayAccount *self)
{
  relay_connection_close (&self->link);
  for (guint i = 0; i < RELAY_PARALLEL_PROOFS; i++)
    relay_connection_close (&self->proofs[i]);
}

void
relay_connection_wait_for_room (RelayAccount *self, GError *error, gsize bytes)
{
  g_message ("Disconnecting from %s until messages can be stored: %s", self->url, error->message);
  relay_connection_close_all (self);
  relay_backoff_fail (&self->backoff, self->relay->context.clock);
  g_clear_error (&self->storage_failure);
  self->storage_failure = error;
  self->storage_needed = bytes + 64 * RELAY_KIB;
  self->next_storage_trial = self->now + STORAGE_TRIAL_INTERVAL;
}

static gboolean
has_room (RelayAccount *self)
{
  RelayStore *store = self->relay->context.store;

  if (self->storage_failure != NULL && relay_account_is_due (self, self->next_storage_trial)) {
    relay_store_begin (store);
    relay_store_try_writing (store, self->storage_needed);
    if (relay_store_commit (store, NULL))
      g_clear_error (&self->storage_failure);
    self->next_storage_trial = self->now + STORAGE_TRIAL_INTERVAL;
    relay_account_is_due (self, self->next_storage_trial);
  }
  return self->storage_failure == NULL;
}

static RelayLink *
dial (RelayAccount *self, RelayCredential *credential, const char *client_id)
{
  RelayLinkTarget target = {self->url, self->project, self->user_id, client_id,
                            client_id != self->client_id};

  g_debug ("Connecting to %s as %s", self->url, client_id);
  relay_credential_begin_attempt (credential, self->now);
  return relay_link_new (&self->relay->context, &target, credential, self->step);
}

static void
connect_when_due (RelayAccount *self)
{
  RelayCredential *credential = choose_credential (self, RANK_REFUSED);

  if (credential != NULL &&
      relay_account_is_due (
          self, relay_backoff_next_turn (&self->backoff,
                                         find_interest (self, credential).anyone_waits)) &&
      take_turn (self)) {
    relay_backoff_begin_attempt (&self->backoff, self->now);
    self->link = dial (self, credential, self->client_id);
    self->wants_changed = TRUE;
  }
}

static RelayLink **
find_proof (RelayAccount *self, const RelayCredential *credential)
{
  for (guint i = 0; i < RELAY_PARALLEL_PROOFS; i++) {
    if ((self->proofs[i] != NULL ? self->proofs[i]->credential : NULL) == credential)
      return &self->proofs[i];
  }
  return NULL;
}

/* Puts the live connection on the best credential. Returns TRUE while that is under way. */
static gboolean
move_to_best_credential (RelayAccount *self)
{
  RelayLink *link = self->link;
  RelayCredential *best = choose_credential (self, RANK_UNPROVEN_APP);

  if (link->next_credential != NULL)
    return TRUE;
  if (best == NULL) {
    relay_connection_close (&self->link);
    return TRUE;
  }

  if (best->verdict == RELAY_VERDICT_ACCEPTED) {
    if (best == link->credential && !relay_filters_have_doubts (link->filters))
      return FALSE;
  } else if (find_interest (self, best).others_depend || find_proof (self, best) != NULL) {
    /* A refusal would cost the others their connection; it needs a proof first. */
    return FALSE;
  }

  if (self->by_password)
    relay_connection_close (&self->link);
  else if (take_turn (self))
    relay_link_reauthenticate (link, best, self->now);
  return TRUE;
}

static void
start_proofs (RelayAccount *self)
{
  for (guint i = 0; i < self->apps->len; i++) {
    const RelayApp *app = self->apps->pdata[i];
    RelayCredential *credential = app->credential;
    Rank rank = rank_app (self, app);
    RelayLink **slot;

    if (rank == RANK_UNUSABLE || rank >= RANK_LAPSED || find_proof (self, credential) != NULL)
      continue;
    slot = find_proof (self, NULL);
    if (slot != NULL &&
        relay_account_is_due (self,
                              relay_backoff_next_turn (&credential->backoff,
                                                       find_interest (self, credential).awaited)) &&
        take_turn (self)) {
      g_autofree char *client_id =
          g_strdup_printf ("%s-proof%d", self->client_id, (int) (slot - self->proofs));

      relay_backoff_begin_attempt (&credential->backoff, self->now);
      *slot = dial (self, credential, client_id);
    }
  }
}

static void
abandon_unwanted_attempts (RelayAccount *self)
{
  if (self->link != NULL && !self->link->accepted &&
      !find_interest (self, self->link->credential).held)
    relay_connection_close (&self->link);

  for (guint i = 0; i < RELAY_PARALLEL_PROOFS; i++) {
    const RelayLink *proof = self->proofs[i];

    if (proof != NULL && (proof->credential->verdict == RELAY_VERDICT_ACCEPTED ||
                          !find_interest (self, proof->credential).held))
      relay_connection_close (&self->proofs[i]);
  }
}

void
relay_connection_reconcile (RelayAccount *self)
{
  if (!find_interest (self, NULL).anyone_active) {
    if (self->link != NULL)
      relay_link_close (g_steal_pointer (&self->link), TRUE);
    relay_connection_close_all (self);
    /* Nothing is being retried: the next attempt is a new call's, of which there is one a second.
     */
    if (self->trouble != NULL)
      self->backoff.next_attempt = self->backoff.next_early_attempt;
    g_clear_pointer (&self->trouble, g_free);
    return;
  }

  doubt_expired (self);
  abandon_unwanted_attempts (self);
  if (relay_account_is_connected (self) && !move_to_best_credential (self))
    start_proofs (self);
  if (self->link == NULL && has_room (self))
    connect_when_due (self);
}

static void
flush (RelayAccount *self, RelayLink *link)
{
  if (link != NULL && relay_account_is_due (self, relay_link_flush (link, self->now)))
    relay_account_poke (self);
}

void
relay_connection_flush (RelayAccount *self)
{
  flush (self, self->link);
  for (guint i = 0; i < RELAY_PARALLEL_PROOFS; i++)
    flush (self, self->proofs[i]);
}
