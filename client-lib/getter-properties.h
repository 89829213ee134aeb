/* Read-only properties whose value is what a public getter returns. */
#pragma once

#include <glib-object.h>

/* All of them have this id, since the GParamSpec tells them apart. */
#define CLIENT_GETTER_PROPERTY_ID 1000

/* `getter` takes the object and returns a value of `type`, which it does not give away. Use
 * client_get_property_by_getter() as the class's get_property. `name` is static. */
void client_install_getter (GObjectClass *class, const char *name, GType type, GCallback getter);
void client_get_property_by_getter (GObject *object, guint id, GValue *value, GParamSpec *spec);
