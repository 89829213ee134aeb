/* Paces CONNECTs and SUBSCRIBEs, as Appwrite ends a connection that sends too many.
 *
 * CONNECTs are simple: a token bucket allows a burst, and then a steady rate.
 *
 * SUBSCRIBEs are scarce. There are 32 a minute, and 2,000 topics take 20 of them on each new
 * connection. Spent in the order of asking, they could be gone just when a dropped connection needs
 * the user's own topic back. So we remember when the last 32 were sent, and give each packet a
 * class by its urgency. A class may use only so many of the minute's packets, and leaves the rest
 * to those above it. Its last few are spaced out, so that a busy minute has no long silence at its
 * end.
 *
 * Packets with few topics also have a bucket of their own. While they wait for it, topics from
 * several calls gather in one packet.
 *
 * The broker's count outlasts the daemon, so the dates of SUBSCRIBEs are stored too. */
#include "core/account/rate-limits.h"

#include "appwrite/broker-limits.h"
#include "core/ports/target-store.h"

#define SECONDS(count) ((count) *G_TIME_SPAN_SECOND)

/* The broker's minute, and some seconds for packets that are delayed on their way. */
#define WINDOW SECONDS (62)
#define MAX_SUBSCRIBES APPWRITE_SUBSCRIBES_PER_MINUTE

/* `burst` at once, then one every `interval`. */
typedef struct {
  int burst;
  gint64 interval;
} Rate;

/* 100 a minute leaves room for late arrivals and for the user's other devices. */
static const Rate connect_rate = {40, SECONDS (1)};
static const Rate small_subscribe_rate = {10, SECONDS (3)};

/* While the window has fewer than `at_once` packets, one of the class goes without delay. From
 * there up to `max`, they are `spacing` apart. So 2,000 topics take 20 packets at once, and what is
 * left of the minute still has a packet often enough for a waiting call. */
static const struct {
  guint at_once;
  guint max;
  gint64 spacing;
} budgets[] = {
    [RELAY_SUBSCRIBE_OWN] = {29, MAX_SUBSCRIBES, SECONDS (16)},
    [RELAY_SUBSCRIBE_AWAITED] = {28, 30, SECONDS (16)},
    [RELAY_SUBSCRIBE_FULL] = {25, 28, SECONDS (16)},
    [RELAY_SUBSCRIBE_SMALL] = {22, 28, SECONDS (9)},
    [RELAY_SUBSCRIBE_REPEAT] = {5, 10, SECONDS (10)},
};

struct RelayRateLimits {
  const RelayContext *context;
  gboolean loaded;
  /* When each bucket is full again. */
  gint64 connects_refilled;
  gint64 small_subscribes_refilled;
  gint64 window_ends[MAX_SUBSCRIBES]; /* when each SUBSCRIBE stops counting, newest first */
  char user[];
};

static gint64
get_token_time (gint64 refilled, const Rate *rate)
{
  return refilled - (rate->burst - 1) * rate->interval;
}

static void
take_token (gint64 *refilled, const Rate *rate, gint64 now)
{
  *refilled = MAX (*refilled, now) + rate->interval;
}

RelayRateLimits *
relay_rate_limits_new (const RelayContext *context, const char *user)
{
  gsize size = strlen (user) + 1;
  RelayRateLimits *self = g_malloc0 (sizeof (RelayRateLimits) + size);

  self->context = context;
  memcpy (self->user, user, size);
  return self;
}

/* A date in the future counts as now. */
static void
load_window (RelayRateLimits *self)
{
  RelayStore *store = self->context->store;
  gint64 now = relay_now (self->context), today = relay_date (self->context);
  gsize count;

  relay_store_begin (store);
  count = relay_store_load_subscribe_dates (store, self->user, self->window_ends, MAX_SUBSCRIBES);
  relay_store_commit (store, NULL);
  for (gsize i = 0; i < count; i++)
    self->window_ends[i] = now + WINDOW - MAX (today - self->window_ends[i], 0);
  self->loaded = TRUE;
}

gboolean
relay_rate_limits_are_unused (const RelayRateLimits *self, gint64 now)
{
  return self->connects_refilled <= now && self->window_ends[0] <= now;
}

gint64
relay_rate_limits_get_connect_time (const RelayRateLimits *self)
{
  return get_token_time (self->connects_refilled, &connect_rate);
}

void
relay_rate_limits_count_connect (RelayRateLimits *self, gint64 now)
{
  take_token (&self->connects_refilled, &connect_rate, now);
}

gint64
relay_rate_limits_get_subscribe_time (RelayRateLimits *self, RelaySubscribeClass class)
{
  gint64 spaced, time;

  if (!self->loaded)
    load_window (self);
  spaced = MAX (self->window_ends[0] - WINDOW + budgets[class].spacing,
                self->window_ends[budgets[class].max - 1]);
  time = MIN (self->window_ends[budgets[class].at_once - 1], spaced);

  if (class == RELAY_SUBSCRIBE_SMALL)
    return MAX (time, get_token_time (self->small_subscribes_refilled, &small_subscribe_rate));
  return time;
}

void
relay_rate_limits_count_subscribe (RelayRateLimits *self, RelaySubscribeClass class, gint64 now)
{
  memmove (self->window_ends + 1, self->window_ends, sizeof self->window_ends - sizeof (gint64));
  self->window_ends[0] = now + WINDOW;
  if (class == RELAY_SUBSCRIBE_SMALL)
    take_token (&self->small_subscribes_refilled, &small_subscribe_rate, now);

  /* Without it, the worst is one disconnection after a restart. */
  relay_store_begin_unflushed (self->context->store);
  relay_store_add_subscribe_date (self->context->store, self->user, relay_date (self->context),
                                  WINDOW);
  relay_store_commit (self->context->store, NULL);
}
