/* The topics that no app wants any more, but that a broker's lasting session may still hold. They
 * are stored until the broker confirms that they are gone, since their messages would fill the
 * session's queue. For a broker without lasting sessions, every call does nothing. */
#pragma once

#include "core/account/account-info.h"

typedef struct RelayStaleTopics RelayStaleTopics;

RelayStaleTopics *relay_stale_topics_new (const RelayAccountInfo *account);
void relay_stale_topics_free (RelayStaleTopics *self);

/* `app` is the last that wanted it. */
void relay_stale_topics_add (RelayStaleTopics *self, const char *topic, const char *app);
void relay_stale_topics_remove (RelayStaleTopics *self, const char *topic);
/* The app has signed out, so its topics are kept in memory only. */
void relay_stale_topics_forget_app (RelayStaleTopics *self, const char *app);

/* Stores the changes. After a failure, the next call tries again. */
void relay_stale_topics_save (RelayStaleTopics *self);
/* A topic may be listed twice. */
GStrv relay_stale_topics_list (RelayStaleTopics *self);
