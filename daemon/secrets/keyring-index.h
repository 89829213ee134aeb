/* Which items the keyring may have: an empty file for each in the state folder. It is how a start
 * finds what is left to erase without searching the keyring, which could prompt. */
#pragma once

#include <glib.h>

/* Both take a key or its stem. A failure costs at worst an item that is never erased. */
void relay_keyring_index_add (const char *folder, const char *key);
void relay_keyring_index_remove (const char *folder, const char *key);

/* The stems. */
GStrv relay_keyring_index_list (const char *folder);
