/* Keeps the counts in memory, and writes those that changed. */
#include "notifications/summary.h"

/* A wildcard can bring any number of topics. Those past the limit are counted under "". */
#define MAX_TOPICS RELAY_MAX_MATCH_ITEMS
#define MAX_TAGS 64

typedef struct {
  RelayTopicCount stored; /* its topic is owned */
  guint64 in_batch;
  guint64 posting;
  gboolean dirty;
} Count;

typedef struct {
  char *tag;
  char *topic;
} CountedTag;

struct RelaySummary {
  GHashTable *counts; /* topic → Count (owned) */
  GQueue tags;        /* CountedTag (owned), oldest first */
  guint64 total;
  gboolean has_shown;
  gboolean dirty;
};

static void
count_free (gpointer data)
{
  Count *count = data;

  g_free ((char *) count->stored.topic);
  g_free (count);
}

static void
counted_tag_free (gpointer data)
{
  CountedTag *counted = data;

  g_free (counted->tag);
  g_free (counted->topic);
  g_free (counted);
}

RelaySummary *
relay_summary_new (void)
{
  RelaySummary *self = g_new0 (RelaySummary, 1);

  self->counts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, count_free);
  return self;
}

void
relay_summary_free (RelaySummary *self)
{
  g_hash_table_unref (self->counts);
  g_queue_clear_full (&self->tags, counted_tag_free);
  g_free (self);
}

guint64
relay_summary_get_total (const RelaySummary *self)
{
  return self->total;
}

static Count *
ensure_count (RelaySummary *self, const char *topic)
{
  Count *count = g_hash_table_lookup (self->counts, topic);

  if (count == NULL && g_hash_table_size (self->counts) >= MAX_TOPICS) {
    topic = "";
    count = g_hash_table_lookup (self->counts, topic);
  }
  if (count == NULL) {
    count = g_new0 (Count, 1);
    count->stored.topic = g_strdup (topic);
    g_hash_table_insert (self->counts, (char *) count->stored.topic, count);
  }
  return count;
}

static void
lower (RelaySummary *self, Count *count, guint64 amount)
{
  amount = MIN (amount, count->stored.count);
  if (amount == 0)
    return;

  self->total -= amount;
  count->stored.count -= amount;
  count->stored.shown = MIN (count->stored.shown, count->stored.count);
  count->posting = MIN (count->posting, count->stored.count);
  self->dirty = count->dirty = TRUE;
}

/* After a count is lowered by more than one, there is no telling whose tags it still includes. */
static void
forget_tags (RelaySummary *self, const Count *count)
{
  for (GList *link = self->tags.head, *next; link != NULL; link = next) {
    next = link->next;
    if (g_str_equal (((CountedTag *) link->data)->topic, count->stored.topic)) {
      counted_tag_free (link->data);
      g_queue_delete_link (&self->tags, link);
    }
  }
}

static void
lower_many (RelaySummary *self, Count *count, guint64 amount)
{
  if (amount > 0)
    forget_tags (self, count);
  lower (self, count, amount);
}

void
relay_summary_add (RelaySummary *self, const char *topic, const char *tag, gint64 date,
                   gboolean in_batch)
{
  CountedTag *counted;
  Count *count;

  if (tag != NULL && relay_summary_has_tag (self, tag))
    return;

  count = ensure_count (self, topic != NULL ? topic : "");
  self->total++;
  count->stored.count++;
  count->stored.updated = MAX (count->stored.updated, date);
  count->in_batch += in_batch ? 1 : 0;
  self->dirty = count->dirty = TRUE;
  if (tag == NULL)
    return;

  counted = g_new (CountedTag, 1);
  *counted = (CountedTag){g_strdup (tag), g_strdup (count->stored.topic)};
  g_queue_push_tail (&self->tags, counted);
  if (self->tags.length > MAX_TAGS)
    counted_tag_free (g_queue_pop_head (&self->tags));
}

static GList *
find_tag (const RelaySummary *self, const char *tag)
{
  GList *link = self->tags.head;

  while (link != NULL && !g_str_equal (((CountedTag *) link->data)->tag, tag))
    link = link->next;
  return link;
}

gboolean
relay_summary_has_tag (const RelaySummary *self, const char *tag)
{
  return find_tag (self, tag) != NULL;
}

void
relay_summary_remove_tag (RelaySummary *self, const char *tag)
{
  GList *link = find_tag (self, tag);

  if (link == NULL)
    return;
  lower (self, ensure_count (self, ((CountedTag *) link->data)->topic), 1);
  counted_tag_free (link->data);
  g_queue_delete_link (&self->tags, link);
}

void
relay_summary_remove_topics (RelaySummary *self, const RelayMatch *match)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (match == NULL || relay_match_fits (match, count->stored.topic, NULL, NULL))
      lower_many (self, count, count->stored.count);
  }
}

void
relay_summary_drop_unshown (RelaySummary *self, gint64 date)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->stored.updated < date)
      lower_many (self, count, count->stored.count - count->stored.shown);
  }
}

void
relay_summary_begin_post (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count))
    count->posting = count->stored.count;
}

void
relay_summary_end_post (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->stored.shown != count->posting)
      self->dirty = count->dirty = TRUE;
    count->stored.shown = count->posting;
  }
  self->has_shown = TRUE;
}

void
relay_summary_dismiss (RelaySummary *self)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->has_shown && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    lower_many (self, count, count->stored.shown);
    count->stored.shown = 0;
  }
  self->has_shown = FALSE;
}

void
relay_summary_load (RelaySummary *self, const RelayTopicCount *stored)
{
  Count *count = ensure_count (self, stored->topic);

  self->total += stored->count;
  count->stored.count += stored->count;
  count->stored.shown += MIN (stored->shown, stored->count);
  count->stored.updated = stored->updated;
  self->has_shown = TRUE;
}

gboolean
relay_summary_is_dirty (const RelaySummary *self)
{
  return self->dirty;
}

void
relay_summary_write (RelaySummary *self, RelayStore *store, const char *app)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (count->dirty)
      relay_store_save_topic_count (store, app, &count->stored);
  }
}

void
relay_summary_end_write (RelaySummary *self, gboolean stored)
{
  GHashTableIter iter;
  Count *count;

  g_hash_table_iter_init (&iter, self->counts);
  while (self->dirty && g_hash_table_iter_next (&iter, NULL, (gpointer *) &count)) {
    if (!stored)
      lower_many (self, count, count->in_batch);
    count->in_batch = 0;
    count->dirty = count->dirty && !stored;
    if (stored && count->stored.count == 0)
      g_hash_table_iter_remove (&iter);
  }
  self->dirty = self->dirty && !stored;
}
