/* Turns an async call into a sync one, without running any of the app's own sources. */
#include "wait.h"

ClientWait
client_wait_begin (void)
{
  ClientWait wait = {.context = g_main_context_new ()};

  g_main_context_push_thread_default (wait.context);
  return wait;
}

void
client_wait_on_ready (GObject *source, GAsyncResult *result, gpointer user_data)
{
  ClientWait *self = user_data;

  self->result = g_object_ref (result);
}

GAsyncResult *
client_wait_for_result (ClientWait *self)
{
  while (!self->result)
    g_main_context_iteration (self->context, TRUE);
  return self->result;
}

void
client_wait_clear (ClientWait *self)
{
  g_clear_object (&self->result);
  g_main_context_pop_thread_default (self->context);
  g_clear_pointer (&self->context, g_main_context_unref);
}
