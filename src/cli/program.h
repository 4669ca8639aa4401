/* The life of the process. */
#pragma once

/* Collective. Sets up signals, memory, MPI and PETSc, which gets the arguments after "--". */
void CoterieProgramStart(int argc, char *argv[]);

/* Collective. Runs one command line and returns its exit status, the same on every rank. */
int CoterieProgramRun(int argc, char *argv[]);

/* Collective. Returns the status for main(). */
int CoterieProgramFinish(int status);

/* The position of "--", or argc. */
int CoterieProgramCountArguments(int argc, char *argv[]);
