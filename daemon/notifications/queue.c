/* Chooses among an app's waiting notices. Each gets a turn of its own while the app has allowance
 * left, and is folded into a count when it has none. */
#include "notifications/queue.h"

#include "appwrite/endpoint.h"
#include "core/ports/store.h"

#define MAX_RETRY_DELAY (5 * G_TIME_SPAN_MINUTE)
/* After this many failures in a row, the cause may be the notification rather than the server. */
#define FAILURES_BEFORE_PASSING 6

/* So many notifications in so much time. */
typedef struct {
  gint64 free_at[RELAY_FLOOD_SIZE]; /* a ring: when each that was shown stops counting */
  guint oldest;
  guint promised; /* to turns */
} Allowance;

/* A notice that will be shown by itself. */
typedef struct {
  RelayQueue *queue;
  gint64 notice;
  Allowance *allowance;  /* (nullable) */
  RelayContent *content; /* (owned) */
  RelayFetch *fetch;     /* (owned) (nullable): while its image is awaited */
  gboolean lets_others_pass;
} Turn;

struct RelayQueue {
  const RelayQueueTools *tools;
  char *app;
  gboolean has_waiting;
  GPtrArray *turns; /* (owned): Turn */
  Allowance ordinary;
  Allowance extra; /* for critical notices and replacements, when the other is used up */
  gint64 fold_at;
  gint64 spent_at;
  guint failures;
  gint64 retry_at;
};

static gint64
now (RelayQueue *self)
{
  return self->tools->clock->monotonic (self->tools->clock);
}

static gboolean
has_room (const Allowance *allowance, gint64 time)
{
  guint next = (allowance->oldest + allowance->promised) % RELAY_FLOOD_SIZE;

  return allowance->promised < RELAY_FLOOD_SIZE && allowance->free_at[next] <= time;
}

static void
spend (Allowance *allowance, gint64 time)
{
  allowance->free_at[allowance->oldest] = time + RELAY_FLOOD_TIME;
  allowance->oldest = (allowance->oldest + 1) % RELAY_FLOOD_SIZE;
}

static gboolean
has_tag (const RelayNotificationHead *head, const char *tag)
{
  return g_strcmp0 (head->tag, tag) == 0;
}

static const RelayShown *
find_replaced (RelayQueue *self, const RelayNotificationHead *head)
{
  g_autoptr (RelayShown) successor = relay_shown_new (self->app, head);

  return relay_screen_find_replaced (self->tools->screen, successor);
}

static Allowance *
find_allowance (RelayQueue *self, const RelayNotificationHead *head)
{
  if (has_room (&self->ordinary, now (self)))
    return &self->ordinary;
  if (has_room (&self->extra, now (self)) && (head->critical || find_replaced (self, head) != NULL))
    return &self->extra;
  return NULL;
}

static void
turn_free (gpointer data)
{
  Turn *turn = data;

  if (turn->allowance != NULL)
    turn->allowance->promised--;
  g_clear_pointer (&turn->fetch, relay_fetch_free);
  relay_content_unref (turn->content);
  g_free (turn);
}

static void
on_image (const char *path, gpointer user_data)
{
  Turn *turn = user_data;

  turn->content->image_path = g_strdup (path);
  g_clear_pointer (&turn->fetch, relay_fetch_free);
  relay_queue_refresh (turn->queue);
}

static Turn *
add_turn (RelayQueue *self, gint64 notice, Allowance *allowance, RelayContent *content)
{
  Turn *turn = g_new (Turn, 1);

  *turn = (Turn){.queue = self, .notice = notice, .allowance = allowance, .content = content};
  if (allowance != NULL)
    allowance->promised++;
  g_ptr_array_add (self->turns, turn);
  return turn;
}

static Turn *
find_turn (RelayQueue *self, gint64 notice)
{
  for (guint i = 0; i < self->turns->len; i++) {
    Turn *turn = self->turns->pdata[i];

    if (turn->notice == notice)
      return turn;
  }
  return NULL;
}

/* Returns NULL for a notice that is to be folded. */
static Turn *
give_turn (RelayQueue *self, const RelayNotificationHead *head)
{
  g_autoptr (RelayNotificationBody) body = NULL;
  Turn *turn = find_turn (self, head->id);
  Allowance *allowance;

  if (turn != NULL)
    return turn;
  if (has_tag (head, RELAY_SIGN_IN_TAG))
    return add_turn (self, head->id, NULL, relay_content_new_for_sign_in (self->app));

  allowance = find_allowance (self, head);
  if (allowance != NULL)
    body = relay_store_read_notification (self->tools->store, head->id);
  if (body == NULL)
    return NULL;

  turn = add_turn (self, head->id, allowance,
                   relay_content_new_for_message (self->app, &body->message, body->fallback_title));
  if (turn->content->image_url != NULL)
    turn->fetch =
        relay_images_fetch (self->tools->images, self->app, turn->content->image_url,
                            !appwrite_push_url_is_secure (body->account_url), on_image, turn);
  return turn;
}

static gboolean
is_head_of_turn (gconstpointer head, gconstpointer turn)
{
  return ((const RelayNotificationHead *) head)->id == ((const Turn *) turn)->notice;
}

/* A notice that was withdrawn, replaced or too old loses its turn, image or no image. */
static GPtrArray *
read_waiting (RelayQueue *self)
{
  GPtrArray *heads = relay_store_list_waiting_notifications (self->tools->store, self->app);

  for (guint i = self->turns->len; i-- > 0;) {
    if (!g_ptr_array_find_with_equal_func (heads, self->turns->pdata[i], is_head_of_turn, NULL))
      g_ptr_array_remove_index (self->turns, i);
  }
  self->has_waiting = heads->len > 0;
  return heads;
}

static RelayShown *
offer_fold (RelayQueue *self, RelayContent **content)
{
  g_autoptr (GPtrArray) heads = read_waiting (self);

  for (guint i = 0; i < heads->len; i++) {
    const RelayNotificationHead *head = heads->pdata[i];

    if (has_tag (head, RELAY_FOLD_TAG)) {
      RelayShown *fold = relay_shown_new (self->app, head);
      const RelayShown *former = relay_screen_find_replaced (self->tools->screen, fold);

      fold->count += former != NULL ? former->count : 0;
      *content = relay_content_new_for_fold (self->app, fold->count);
      return fold;
    }
  }
  return NULL;
}

static RelayShown *
offer_turn (RelayQueue *self, const RelayNotificationHead *head, RelayContent **content)
{
  *content = relay_content_ref (find_turn (self, head->id)->content);
  return relay_shown_new (self->app, head);
}

/* Notices are folded only when the fold is due, so that a flood costs no commit for each. */
static RelayShown *
choose (RelayQueue *self, gboolean fold_is_due, RelayContent **content)
{
  g_autoptr (GPtrArray) heads = read_waiting (self);
  const RelayNotificationHead *passed = NULL;
  RelayShown *fold;

  for (guint i = 0; i < heads->len; i++) {
    const RelayNotificationHead *head = heads->pdata[i];
    const Turn *turn;

    if (has_tag (head, RELAY_FOLD_TAG))
      continue;
    turn = give_turn (self, head);
    if (turn == NULL && fold_is_due)
      relay_store_fold_notification (self->tools->store, head->id);
    if (turn == NULL || turn->fetch != NULL)
      continue;
    if (!turn->lets_others_pass)
      return offer_turn (self, head, content);
    if (passed == NULL)
      passed = head;
  }

  fold = fold_is_due ? offer_fold (self, content) : NULL;
  if (fold == NULL && passed != NULL && find_turn (self, passed->id) != NULL)
    return offer_turn (self, passed, content);
  return fold;
}

GTimeSpan
relay_retry_delay (guint failures)
{
  return MIN (G_TIME_SPAN_SECOND << MIN (failures - 1, 10), MAX_RETRY_DELAY);
}

static void
back_off (RelayQueue *self, const GError *error)
{
  if (self->failures++ == 0)
    g_message ("Cannot show a notification of %s yet: %s", self->app, error->message);
  self->has_waiting = TRUE;
  self->retry_at = now (self) + relay_retry_delay (self->failures);
}

RelayShown *
relay_queue_next (RelayQueue *self, RelayContent **content, gint64 *ask_again)
{
  const RelayQueueTools *tools = self->tools;
  gboolean fold_is_due = now (self) >= self->fold_at;
  g_autoptr (RelayShown) next = NULL;
  g_autoptr (GError) error = NULL;

  if (!self->has_waiting)
    return NULL;
  if (now (self) < self->retry_at) {
    *ask_again = MIN (*ask_again, self->retry_at);
    return NULL;
  }

  relay_store_begin (tools->store);
  relay_store_expire_waiting_notifications (
      tools->store, self->app, tools->clock->wall (tools->clock) - RELAY_NOTIFICATION_TIME);
  next = choose (self, fold_is_due, content);
  if (!relay_store_commit (tools->store, &error)) {
    g_clear_pointer (content, relay_content_unref);
    back_off (self, error);
    *ask_again = MIN (*ask_again, self->retry_at);
    return NULL;
  }

  if (self->has_waiting && !fold_is_due)
    *ask_again = MIN (*ask_again, self->fold_at);
  return g_steal_pointer (&next);
}

void
relay_queue_posted (RelayQueue *self, gint64 notice)
{
  Turn *turn = find_turn (self, notice);

  self->failures = 0;
  self->spent_at = now (self) + RELAY_FLOOD_TIME;
  if (turn == NULL)
    self->fold_at = now (self) + RELAY_FOLD_INTERVAL;
  else if (turn->allowance != NULL)
    spend (turn->allowance, now (self));
  g_ptr_array_remove (self->turns, turn);
}

void
relay_queue_failed (RelayQueue *self, gint64 notice, const GError *error)
{
  Turn *turn = find_turn (self, notice);

  back_off (self, error);
  /* The call has been pause enough, and the next one is answered as soon as the server is back. */
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
    self->retry_at = now (self) + relay_retry_delay (1);
  if (turn != NULL && self->failures >= FAILURES_BEFORE_PASSING)
    turn->lets_others_pass = TRUE;
}

void
relay_queue_retry_now (RelayQueue *self)
{
  for (guint i = 0; i < self->turns->len; i++)
    ((Turn *) self->turns->pdata[i])->lets_others_pass = FALSE;
  self->failures = 0;
  self->retry_at = 0;
}

void
relay_queue_refresh (RelayQueue *self)
{
  self->has_waiting = TRUE;
  self->tools->clock->set_timer (self->tools->timer, 0);
}

void
relay_queue_clear (RelayQueue *self)
{
  /* From the back, so that the end of one download does not start the next. */
  while (self->turns->len > 0)
    g_ptr_array_remove_index (self->turns, self->turns->len - 1);
  self->has_waiting = FALSE;
}

const char *
relay_queue_get_app (RelayQueue *self)
{
  return self->app;
}

gboolean
relay_queue_has_waiting (RelayQueue *self)
{
  return self->has_waiting;
}

gboolean
relay_queue_is_spent (RelayQueue *self)
{
  return !self->has_waiting && now (self) >= self->spent_at;
}

RelayQueue *
relay_queue_new (const RelayQueueTools *tools, const char *app)
{
  RelayQueue *self = g_new0 (RelayQueue, 1);

  self->tools = tools;
  self->app = g_strdup (app);
  self->turns = g_ptr_array_new_with_free_func (turn_free);
  return self;
}

void
relay_queue_free (RelayQueue *self)
{
  relay_queue_clear (self);
  g_ptr_array_unref (self->turns);
  g_free (self->app);
  g_free (self);
}
