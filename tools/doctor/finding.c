/* The result of one check. */
#include "tools/doctor/finding.h"

#define TEXTS_OF(finding)                                                         \
  {                                                                               \
    &(finding)->step, &(finding)->sentence, &(finding)->cure, &(finding)->detail, \
        &(finding)->hint, &(finding)->url, &(finding)->app                        \
  }

DoctorFinding *
doctor_finding_copy (const DoctorFinding *finding)
{
  DoctorFinding *copy = g_memdup2 (finding, sizeof *finding);
  const char **texts[] = TEXTS_OF (copy);

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    *texts[i] = g_strdup (*texts[i]);
  return copy;
}

void
doctor_finding_free (DoctorFinding *finding)
{
  const char **texts[] = TEXTS_OF (finding);

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free ((char *) *texts[i]);
  g_free (finding);
}

GPtrArray *
doctor_findings_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) doctor_finding_free);
}

void
doctor_findings_add (const DoctorFinding *finding, gpointer findings)
{
  g_ptr_array_add (findings, doctor_finding_copy (finding));
}

void
doctor_reporter_add (const DoctorReporter *self, const DoctorFinding *finding)
{
  DoctorFinding placed = *finding;

  placed.url = self->url;
  placed.app = self->app;
  if (placed.step == NULL)
    placed.step = self->app;
  self->func (&placed, self->user_data);
}
