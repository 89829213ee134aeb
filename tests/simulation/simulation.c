/* Drives the core with seeded random calls and faults. SEEDS sets how many runs, FIRST_SEED the
 * first. */
#include "invariants.h"
#include "trace.h"

#define DEFAULT_SEEDS 2000
#define STEPS 60
#define LONG_TOPICS 70  /* more bytes than fit one packet */
#define MANY_TOPICS 130 /* more filters than fit one packet */

typedef struct {
  Actors apps;
  Rig *rig;
  Model *model;
  GStrv long_topics;
  GStrv many_topics;
} Run;

static const RelaySubscribeOptions usual = {
    {RELAY_TOPIC_RETRY | RELAY_TOPIC_JOIN, RELAY_TOPIC_RETRY}, TRUE};

static guint
roll (Run *run, guint sides)
{
  return (guint) g_rand_int_range (run->rig->clock->rand, 0, (gint32) sides);
}

static void
pass_time (Run *run, gint64 span)
{
  gint64 until = run->rig->clock->now + span;

  for (guint fired = 0; fake_clock_fire_next (run->rig->clock, until); fired++)
    REQUIRE (fired < 100000, "the core spins");
}

static Ticket *
issue (Run *run, const char *project, const char *user)
{
  static const gint64 lifetimes[] = {
      3 * G_TIME_SPAN_SECOND, G_TIME_SPAN_MINUTE, G_TIME_SPAN_DAY * 7,
      G_TIME_SPAN_DAY * 7,    RELAY_NEVER,
  };
  Ticket *ticket =
      model_issue (run->model, project, user, lifetimes[roll (run, G_N_ELEMENTS (lifetimes))]);

  if (roll (run, 5) == 0)
    ticket->valid_until = 0;
  return ticket;
}

static Ticket *
pick_ticket (Run *run)
{
  GPtrArray *tickets = run->model->tickets;

  return tickets->pdata[tickets->len - 1 - roll (run, MIN (tickets->len, 6))];
}

static const char *
pick_topic (Run *run)
{
  static const char *const topics[] = {"users/ada", "users/ada", "users/bob", "news1",  "news1",
                                       "news2",     "news2",     "news3",     "secret", "club1",
                                       "club1",     "club2",     "staff"};

  /* The broker hangs up on it. */
  if (roll (run, 100) == 0)
    return "42";
  return topics[roll (run, G_N_ELEMENTS (topics))];
}

static Wire *
pick_wire (Run *run)
{
  GPtrArray *wires = run->model->network.wires;

  return wires->len > 0 ? wires->pdata[roll (run, wires->len)] : NULL;
}

static void
sign_in (Run *run, Actor *actor)
{
  const char *project = roll (run, 12) == 0 ? "blog" : "shop";
  const char *user = roll (run, 8) == 0 ? "bob" : "ada";
  guint choice = run->model->tickets->len > 0 ? roll (run, 6) : 5;
  const Ticket *ticket = choice < 3 ? pick_ticket (run) : issue (run, project, user);
  SignInWay way = {.provider = roll (run, 8) > 1};

  if (choice == 0)
    ticket = model_renew (run->model, ticket, 7 * G_TIME_SPAN_DAY);
  if (roll (run, 20) == 0)
    way.client_id = "kiosk";
  else
    way.url = roll (run, 12) == 0;
  actors_sign_in (&run->apps, actor, ticket, way);
}

static void
sign_out (Run *run, Actor *actor)
{
  actors_sign_out (&run->apps, actor);
}

static void
subscribe (Run *run, Actor *actor)
{
  const char *topics[4] = {NULL};
  RelaySubscribeOptions options = {{RELAY_TOPIC_RETRY | RELAY_TOPIC_JOIN}};

  for (guint count = roll (run, 3); count > 0; count--)
    topics[count - 1] = pick_topic (run);
  options.change.flags = roll (run, 4) > 0 ? RELAY_TOPIC_RETRY : 0;
  options.change.flags |= actor->way.provider && roll (run, 3) > 0 ? RELAY_TOPIC_JOIN : 0;
  options.wait = roll (run, 4) > 0;
  options.exclusive = roll (run, 10) == 0;
  actors_subscribe (&run->apps, actor, topics, &options);
}

static void
unsubscribe (Run *run, Actor *actor)
{
  actors_unsubscribe (&run->apps, actor, (const char *[]){pick_topic (run), NULL});
}

static void
receive (Run *run, Actor *actor)
{
  gint64 timeout = roll (run, 3) * G_TIME_SPAN_SECOND * 10;

  actors_receive (&run->apps, actor, timeout, (gboolean) roll (run, 2));
}

static void
push (Run *run, Actor *actor)
{
  if (actor->ticket != NULL)
    actors_push (&run->apps, actor->ticket, pick_topic (run));
}

static void
use_many_topics (Run *run, Actor *actor)
{
  const char *const *topics =
      (const char *const *) (roll (run, 2) ? run->long_topics : run->many_topics);

  actors_subscribe (&run->apps, actor, topics, &usual);
  pass_time (run, roll (run, 3000) * G_TIME_SPAN_MILLISECOND);
  actors_unsubscribe (&run->apps, actor, topics);
}

static void
storm_of_subscribes (Run *run, Actor *actor)
{
  for (guint i = 0; i < 45; i++) {
    g_autofree char *topic = g_strdup_printf ("news-%u", i);

    actors_subscribe (&run->apps, actor, (const char *[]){topic, NULL}, &usual);
    pass_time (run, roll (run, 1200) * G_TIME_SPAN_MILLISECOND);
  }
}

static void
storm_of_sign_ins (Run *run, Actor *actor)
{
  for (guint i = 0; i < 200; i++) {
    actors_sign_in (&run->apps, actor, issue (run, "shop", "ada"), (SignInWay){0});
    pass_time (run, roll (run, 300) * G_TIME_SPAN_MILLISECOND);
  }
}

static void
break_wire (Run *run, Actor *actor)
{
  static const guint8 codes[] = {MQTT_REASON_NOT_AUTHORIZED, MQTT_REASON_SESSION_TAKEN_OVER,
                                 MQTT_REASON_SERVER_BUSY};
  Wire *wire = pick_wire (run);
  guint how = roll (run, 4);

  if (wire == NULL)
    return;
  trace ("#%u breaks in way %u", wire->number, how);
  if (how == 0)
    wire->silent = TRUE;
  else if (how == 1)
    peer_disconnect (wire->server_data, codes[roll (run, G_N_ELEMENTS (codes))]);
  else
    wire_end (wire, FALSE);
}

static void
revoke_ticket (Run *run, Actor *actor)
{
  Ticket *ticket = pick_ticket (run);
  gboolean is_told = (gboolean) roll (run, 2);

  trace ("ticket %u %s", ticket->number, is_told ? "is revoked" : "runs out");
  if (is_told)
    model_revoke (run->model, ticket);
  else
    ticket->valid_until = 0;
}

/* Most of the time, this mends what it broke before. */
static void
change_faults (Run *run, Actor *actor)
{
  guint fault = roll (run, 10);

  trace ("fault %u", fault);
  run->model->network.down = fault == 0;
  run->model->refuse_with = fault == 1 ? MQTT_REASON_QUOTA_EXCEEDED : 0;
  rig_set_disk_full (run->rig, fault == 2);
  rig_set_keyring_locked (run->rig, fault == 3);
  run->model->api.outage = fault == 4 ? 503 : 0;
  if (fault == 5)
    run->model->api.rate_limit_end = run->rig->clock->now + 30 * G_TIME_SPAN_SECOND;
}

static void
set_clock (Run *run, Actor *actor)
{
  static const gint64 errors[] = {0, G_TIME_SPAN_MINUTE, G_TIME_SPAN_HOUR, G_TIME_SPAN_DAY};
  gint64 error = errors[roll (run, G_N_ELEMENTS (errors))];

  run->rig->clock->date = run->model->date + (roll (run, 2) ? error : -error);
  run->rig->may_forget_subscribes = TRUE;
  trace ("the clock is off by %" G_GINT64_FORMAT " s",
         (run->rig->clock->date - run->model->date) / G_USEC_PER_SEC);
}

static void
change_network (Run *run, Actor *actor)
{
  gboolean resumed = (gboolean) roll (run, 2);

  trace (resumed ? "resumed" : "the network changed");
  (resumed ? relay_resumed : relay_network_changed) (run->rig->relay);
}

static void
restart (Run *run, Actor *actor)
{
  rig_restart (run->rig);
}

static void
act (Run *run)
{
  static const struct {
    guint weight; /* of 2,000 */
    void (*action) (Run *run, Actor *actor);
  } actions[] = {
      {300, sign_in},         {30, sign_out},       {500, subscribe},     {150, unsubscribe},
      {150, receive},         {472, push},          {4, use_many_topics}, {3, storm_of_subscribes},
      {1, storm_of_sign_ins}, {140, break_wire},    {20, revoke_ticket},  {100, change_faults},
      {50, set_clock},        {50, change_network}, {30, restart},
  };
  guint choice = roll (run, 2000);
  gsize i = 0;

  for (; choice >= actions[i].weight; i++)
    choice -= actions[i].weight;
  actions[i].action (run, &run->apps.all[roll (run, ACTORS)]);
}

static void
calm_down (Run *run)
{
  trace ("all is calm");
  run->model->network.rough = run->model->network.down = FALSE;
  run->model->refuse_with = 0;
  run->model->api.outage = 0;
  run->rig->clock->date = run->model->date;
  rig_set_disk_full (run->rig, FALSE);
  rig_set_keyring_locked (run->rig, FALSE);
  /* Only the next push would show that a session has run out. */
  for (guint i = 0; i < run->model->network.wires->len; i++) {
    Peer *peer = ((Wire *) run->model->network.wires->pdata[i])->server_data;

    if (peer->ticket != NULL && peer->ticket->valid_until == 0)
      peer_disconnect (peer, MQTT_REASON_NOT_AUTHORIZED);
  }
  /* Long enough for a silent connection, the longest back-off, and short JWTs to run out. */
  pass_time (run, 9 * G_TIME_SPAN_MINUTE);
}

static void
simulate (guint32 seed, GStrv long_topics, GStrv many_topics)
{
  static const guint longest_pauses_ms[] = {0, 5, 100, 100, 2000, 2000, 30000};
  Run run = {.long_topics = long_topics, .many_topics = many_topics};
  guint requests;

  actors_init (&run.apps, seed);
  run.rig = run.apps.rig;
  run.model = &run.rig->model;
  run.model->network.rough = seed % 8 != 0;
  run.model->max_filters = seed % 5 == 0 ? 30 : run.model->max_filters;
  run.model->api.one_target_per_session = seed % 3 == 0;
  for (guint i = 0; i < ACTORS; i++)
    sign_in (&run, &run.apps.all[i]);

  for (guint step = 0; step < STEPS; step++) {
    guint longest = longest_pauses_ms[roll (&run, G_N_ELEMENTS (longest_pauses_ms))];

    act (&run);
    /* Without a pause, the next call lands before the core has acted on this one. */
    if (longest > 0)
      pass_time (&run, roll (&run, longest) * G_TIME_SPAN_MILLISECOND);
    invariants_check (&run.apps);
  }

  calm_down (&run);
  invariants_check (&run.apps);
  invariants_check_settled (&run.apps);

  requests = run.model->api.authorized_requests;
  rig_restart (run.rig);
  pass_time (&run, G_TIME_SPAN_SECOND);
  REQUIRE (run.model->api.authorized_requests == requests, "a restart has repeated a REST call");
  actors_clear (&run.apps);
}

static guint32
get_setting (const char *name, guint32 fallback)
{
  const char *text = g_getenv (name);

  return text != NULL ? (guint32) g_ascii_strtoull (text, NULL, 10) : fallback;
}

static void
test_seeds (void)
{
  guint32 first = get_setting ("FIRST_SEED", 1);
  guint32 count = get_setting ("SEEDS", DEFAULT_SEEDS);
  g_auto (GStrv) long_topics = g_new0 (char *, LONG_TOPICS + 1);
  g_auto (GStrv) many_topics = g_new0 (char *, MANY_TOPICS + 1);

  for (guint i = 0; i < MANY_TOPICS; i++)
    many_topics[i] = g_strdup_printf ("news-%u", i);
  for (guint i = 0; i < LONG_TOPICS; i++)
    long_topics[i] = g_strdup_printf ("news-%u-%0990d", i, 0);
  for (guint32 seed = first; seed < first + count; seed++)
    simulate (seed, long_topics, many_topics);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  trace_init ();
  g_test_add_func ("/simulation/seeds", test_seeds);
  return g_test_run ();
}
