/* A network in virtual time, which delays, cuts up and loses what it carries. */
#include "network.h"

#include "trace.h"

gint64
network_draw_time (Network *self)
{
  GRand *rand = self->clock->rand;
  int luck = self->rough ? g_rand_int_range (rand, 0, 100) : -1;
  int longest_ms = luck < 0 ? 1 : luck < 75 ? 30 : luck < 98 ? 1500 : 35000;

  return self->clock->now + g_rand_int_range (rand, 1, longest_ms + 1) * G_TIME_SPAN_MILLISECOND;
}

static void
schedule (Wire *self)
{
  self->network->clock->clock.set_timer (self->timer, network_draw_time (self->network));
}

static void
deliver (Wire *self)
{
  GRand *rand = self->network->clock->rand;
  guint length = self->downstream->len;

  if (self->network->rough && g_rand_int_range (rand, 0, 4) == 0)
    length = (guint) g_rand_int_range (rand, 1, (gint32) length + 1);
  self->delivered += length;
  self->events->received (self->downstream->data, length, self->user_data);
  g_byte_array_remove_range (self->downstream, 0, length);
  if (self->downstream->len > 0 || self->ending)
    schedule (self);
}

static void
on_timer (gpointer user_data)
{
  Wire *self = user_data;

  if (self->silent)
    return;
  if (self->downstream->len > 0) {
    deliver (self);
  } else if (self->ending || (!self->opened && self->network->down)) {
    trace ("  #%u is lost", self->number);
    self->silent = TRUE;
    self->events->lost ("The wire was cut.", self->user_data);
  } else if (!self->opened) {
    self->opened = TRUE;
    self->events->opened (self->user_data);
  }
}

static void
send_bytes (RelayTransport *transport, GBytes *bytes)
{
  Wire *self = (Wire *) transport;

  REQUIRE (self->opened, "#%u was written to before it opened", self->number);
  self->network->receive (self, bytes);
}

static void
close_wire (RelayTransport *transport)
{
  Wire *self = (Wire *) transport;

  trace ("  #%u is closed", self->number);
  self->network->forget (self);
  g_ptr_array_remove (self->network->wires, self);
  self->network->clock->clock.free_timer (self->timer);
  g_byte_array_unref (self->downstream);
  g_free (self);
}

static RelayTransport *
dial (RelayConnector *connector, const char *url, const RelayTransportEvents *events,
      gpointer user_data)
{
  Network *network = (Network *) connector;
  Wire *self = g_new (Wire, 1);

  *self = (Wire){
      .transport = {send_bytes, close_wire},
      .network = network,
      .events = events,
      .user_data = user_data,
      .number = ++network->dials,
      .timer = network->clock->clock.new_timer (&network->clock->clock, on_timer, self),
      .downstream = g_byte_array_new (),
  };
  g_ptr_array_add (network->wires, self);
  network->accept (self, network->server);
  schedule (self);
  return &self->transport;
}

static guint
get_keep_alive (RelayConnector *connector)
{
  return 60;
}

void
network_init (Network *self, FakeClock *clock)
{
  *self = (Network){
      .connector = {dial, NULL, get_keep_alive}, .clock = clock, .wires = g_ptr_array_new ()};
}

void
network_clear (Network *self)
{
  REQUIRE (self->wires->len == 0, "a connection was left open");
  g_ptr_array_unref (self->wires);
}

gboolean
wire_is_working (const Wire *self)
{
  return !self->ending && !self->silent;
}

void
wire_write (Wire *self, const guint8 *data, gsize length)
{
  if (!wire_is_working (self))
    return;
  if (self->downstream->len == 0)
    schedule (self);
  g_byte_array_append (self->downstream, data, (guint) length);
}

void
wire_end (Wire *self, gboolean cleanly)
{
  if (!cleanly)
    g_byte_array_set_size (self->downstream, 0);
  self->ending = TRUE;
  schedule (self);
}
