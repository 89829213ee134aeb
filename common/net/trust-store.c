/* Stands a private instance of the system's database in for the back end's default. */
#include "net/trust-store.h"

#include <gio/gio.h>

static GMutex mutex;
static gint holds;

/* glib-networking derives its file database from the type of its system database. That is not
 * documented, so with any other back end this gives NULL, and the default is used. */
static GTlsDatabase *
new_system_database (GTlsBackend *backend)
{
  GType type = g_type_parent (g_tls_backend_get_file_database_type (backend));

  if (!g_type_is_a (type, G_TYPE_TLS_DATABASE) || !g_type_is_a (type, G_TYPE_INITABLE) ||
      G_TYPE_IS_ABSTRACT (type))
    return NULL;
  return g_initable_new (type, NULL, NULL, NULL);
}

void
relay_trust_store_hold (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  GTlsBackend *backend = g_tls_backend_get_default ();

  if (g_atomic_int_add (&holds, 1) == 0) {
    g_autoptr (GTlsDatabase) database = new_system_database (backend);

    g_tls_backend_set_default_database (backend, database);
  }
}

void
relay_trust_store_release (void)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  if (g_atomic_int_dec_and_test (&holds))
    g_tls_backend_set_default_database (g_tls_backend_get_default (), NULL);
}

gboolean
relay_trust_store_is_held (void)
{
  return g_atomic_int_get (&holds) > 0;
}
