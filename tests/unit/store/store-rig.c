/* Sets up and inspects the store for its tests. */
#include "store-rig.h"

#include <glib/gstdio.h>

static const char *const file_names[] = {RELAY_STORE_FILE, RELAY_STORE_FILE "-wal"};

static void
open_store (Rig *self)
{
  g_autoptr (GError) error = NULL;

  self->store = relay_store_open (self->folder, &error);
  g_assert_no_error (error);
  relay_store_begin (self->store);
}

static void
end_transaction (Rig *self)
{
  g_autoptr (GError) error = NULL;

  relay_store_commit (self->store, &error);
  g_assert_no_error (error);
}

static void
set_up (Rig *self, gconstpointer on_disk)
{
  self->folder = on_disk != NULL ? g_dir_make_tmp ("push-relay-XXXXXX", NULL) : NULL;
  open_store (self);
  self->shop = rig_save_app (self, SHOP, "ada");
  self->mail = rig_save_app (self, MAIL, "ada");
}

static void
set_up_on_shared_shelf (Rig *self, gconstpointer unused)
{
  open_store (self);
  for (char user[] = "a"; user[0] <= 'd'; user[0]++)
    rig_save_app (self, "org.example.Earlier", user);
  self->shop = rig_save_app (self, SHOP, "ada");
  self->mail = rig_save_app (self, MAIL, "ada");
  g_assert_cmpint (self->mail, ==, self->shop + 1);
}

static void
tear_down (Rig *self, gconstpointer on_disk)
{
  end_transaction (self);
  relay_store_free (self->store);
  if (self->folder != NULL) {
    g_autoptr (GDir) files = g_dir_open (self->folder, 0, NULL);

    for (const char *name; (name = g_dir_read_name (files)) != NULL;) {
      g_autofree char *path = g_build_filename (self->folder, name, NULL);

      g_assert_no_errno (g_unlink (path));
    }
    g_assert_no_errno (g_rmdir (self->folder));
    g_free (self->folder);
  }
}

void
rig_add_test (const char *path, RigTest test)
{
  g_autofree char *twin = g_strconcat (path, "-on-a-shared-shelf", NULL);

  g_test_add (path, Rig, NULL, set_up, test, tear_down);
  g_test_add (twin, Rig, NULL, set_up_on_shared_shelf, test, tear_down);
}

void
rig_add_disk_test (const char *path, RigTest test)
{
  g_test_add (path, Rig, "on disk", set_up, test, tear_down);
}

gint64
rig_save_app (Rig *self, const char *name, const char *user)
{
  return relay_store_save_app (self->store, &(RelayAppRecord){name, "ws://broker.invalid", "shop",
                                                              user, "", .credential_key = "key"});
}

void
rig_commit (Rig *self)
{
  end_transaction (self);
  relay_store_begin (self->store);
}

void
rig_reopen (Rig *self)
{
  end_transaction (self);
  relay_store_free (self->store);
  open_store (self);
}

static guint
maintain_and_begin (Rig *self)
{
  guint slices = 0;

  for (; relay_store_needs_maintenance (self->store); slices++) {
    g_autoptr (GError) error = NULL;

    relay_store_maintain (self->store, &error);
    g_assert_no_error (error);
  }
  g_assert_false (relay_store_is_erasing (self->store));
  relay_store_begin (self->store);
  return slices;
}

guint
rig_maintain (Rig *self)
{
  end_transaction (self);
  return maintain_and_begin (self);
}

void
rig_expire (Rig *self, gint64 now)
{
  end_transaction (self);
  relay_store_start_expiry (self->store, now);
  maintain_and_begin (self);
}

gsize
rig_measure_database (Rig *self)
{
  gsize bytes = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (file_names); i++) {
    g_autofree char *path = g_build_filename (self->folder, file_names[i], NULL);
    GStatBuf status;

    if (g_stat (path, &status) == 0)
      bytes += (gsize) status.st_size;
  }
  return bytes;
}

guint
rig_count_in_files (Rig *self, const char *text)
{
  guint count = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (file_names); i++) {
    g_autofree char *path = g_build_filename (self->folder, file_names[i], NULL);
    g_autofree char *data = NULL;
    gsize length;

    if (!g_file_get_contents (path, &data, &length, NULL))
      continue;
    for (gsize at = 0; at + strlen (text) <= length; at++)
      count += data[at] == text[0] && memcmp (data + at, text, strlen (text)) == 0;
  }
  return count;
}

gsize
rig_measure_writes (void)
{
  g_autofree char *io = NULL;

  g_assert_true (g_file_get_contents ("/proc/self/io", &io, NULL, NULL));
  return g_ascii_strtoull (strstr (io, "wchar: ") + strlen ("wchar: "), NULL, 10);
}
