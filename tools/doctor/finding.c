/* The result of one check of the set-up. */
#include "tools/doctor/finding.h"

DoctorFinding *
doctor_finding_copy (const DoctorFinding *finding)
{
  DoctorFinding *copy = g_new (DoctorFinding, 1);

  *copy = (DoctorFinding){
      .grade = finding->grade,
      .url = g_strdup (finding->url),
      .app = g_strdup (finding->app),
      .step = g_strdup (finding->step),
      .sentence = g_strdup (finding->sentence),
      .cure = g_strdup (finding->cure),
  };
  return copy;
}

void
doctor_finding_free (DoctorFinding *finding)
{
  g_free (finding->url);
  g_free (finding->app);
  g_free (finding->step);
  g_free (finding->sentence);
  g_free (finding->cure);
  g_free (finding);
}
