/* Lets an instruction that faults on a guard run, alone, and then protects its page again. */
#ifndef PRELOAD_EXACT_GUARDS_FAULTS_H
#define PRELOAD_EXACT_GUARDS_FAULTS_H

/* Installs the handlers, again if something has replaced them unseen. Needs signal_lock. */
void faults_catch(void);

#endif
