#include "cli/program.h"

int main(int argc, char *argv[])
{
  CoterieProgramStart(argc, argv);
  return CoterieProgramFinish(CoterieProgramRun(argc, argv));
}
