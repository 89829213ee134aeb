/* Read-only properties whose value is what a public getter returns. */
#include "getter-properties.h"

#define FLAGS (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

static GQuark
getter_quark (void)
{
  return g_quark_from_static_string ("push-relay-getter");
}

static GParamSpec *
make_spec (const char *name, GType type)
{
  switch (G_TYPE_FUNDAMENTAL (type)) {
  case G_TYPE_BOOLEAN:
    return g_param_spec_boolean (name, NULL, NULL, FALSE, FLAGS);
  case G_TYPE_INT:
    return g_param_spec_int (name, NULL, NULL, G_MININT, G_MAXINT, 0, FLAGS);
  case G_TYPE_UINT:
    return g_param_spec_uint (name, NULL, NULL, 0, G_MAXUINT, 0, FLAGS);
  case G_TYPE_INT64:
    return g_param_spec_int64 (name, NULL, NULL, G_MININT64, G_MAXINT64, 0, FLAGS);
  case G_TYPE_UINT64:
    return g_param_spec_uint64 (name, NULL, NULL, 0, G_MAXUINT64, 0, FLAGS);
  case G_TYPE_ENUM:
    return g_param_spec_enum (name, NULL, NULL, type, 0, FLAGS);
  case G_TYPE_STRING:
    return g_param_spec_string (name, NULL, NULL, NULL, FLAGS);
  case G_TYPE_VARIANT:
    return g_param_spec_variant (name, NULL, NULL, G_VARIANT_TYPE_ANY, NULL, FLAGS);
  case G_TYPE_BOXED:
    return g_param_spec_boxed (name, NULL, NULL, type, FLAGS);
  default:
    return g_param_spec_object (name, NULL, NULL, type, FLAGS);
  }
}

void
client_install_getter (GObjectClass *class, const char *name, GType type, GCallback getter)
{
  GParamSpec *spec = make_spec (name, type);

  g_param_spec_set_qdata (spec, getter_quark (), (gpointer) getter);
  g_object_class_install_property (class, CLIENT_GETTER_PROPERTY_ID, spec);
}

void
client_get_property_by_getter (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GCallback getter = (GCallback) g_param_spec_get_qdata (spec, getter_quark ());

#define GET(type) ((type (*) (GObject *)) getter) (object)
  switch (G_TYPE_FUNDAMENTAL (spec->value_type)) {
  case G_TYPE_BOOLEAN:
    g_value_set_boolean (value, GET (gboolean));
    break;
  case G_TYPE_INT:
    g_value_set_int (value, GET (int));
    break;
  case G_TYPE_UINT:
    g_value_set_uint (value, GET (guint));
    break;
  case G_TYPE_INT64:
    g_value_set_int64 (value, GET (gint64));
    break;
  case G_TYPE_UINT64:
    g_value_set_uint64 (value, GET (guint64));
    break;
  case G_TYPE_ENUM:
    g_value_set_enum (value, GET (int));
    break;
  case G_TYPE_STRING:
    g_value_set_string (value, GET (const char *));
    break;
  case G_TYPE_VARIANT:
    g_value_set_variant (value, GET (GVariant *));
    break;
  case G_TYPE_BOXED:
    g_value_set_boxed (value, GET (gpointer));
    break;
  default:
    g_value_set_object (value, GET (gpointer));
  }
#undef GET
}
