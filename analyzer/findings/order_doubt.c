#include "analyzer/findings/order_doubt.h"

#include "analyzer/findings/messages.h"

void doubt_for_order(struct checker *checker, struct finding *finding, struct order order)
{
    finding->severity = MIN(finding->severity, severity_for(order));
    switch (order.cause) {
    case BY_UNKNOWN_CALL:
        finding_downgrade(
            finding,
            "%s was called before, and cudatrace does not know what it orders; if it is not meant to "
            "order these two, the race is real",
            call_name(checker, &order.site));
        break;
    case BY_POLLED_FLAG:
        finding_add_site(finding, "flag", &order.site, NULL, NULL);
        finding_downgrade(
            finding,
            "the host may have polled the memory that %s writes, and so have known that the earlier work "
            "was done; if it did not, the race is real%s",
            order.site.kernel ? "a later kernel" : call_name(checker, &order.site),
            exact_mode_advice(checker));
        break;
    case BY_HOST_FUNCTION:
    case BY_POLLING_KERNEL:
        finding_add_site(finding, "holds", &order.site, NULL, NULL);
        finding_downgrade(
            finding,
            "one of the two is queued behind %s; unless that waits until the other is done, the race is real",
            order.cause == BY_POLLING_KERNEL ? "a kernel that waits for a flag in memory"
                                             : "a host function");
        break;
    case BY_COLLECTIVE:
        finding_add_site(finding, "holds", &order.site, NULL, NULL);
        finding_downgrade(finding, "one of the two is queued behind a collective; unless the other GPU joins "
                                   "that only after its own access, the race is real");
        break;
    case BY_FUNCTION_START:
        finding_add_site(finding, "signal", &order.site, NULL, NULL);
        finding_downgrade(
            finding, "a host function behind the earlier work had started; unless the program waits to hear "
                     "from that function, the race is real");
        break;
    case BY_SIGNAL:
        finding_downgrade(
            finding, "a flag in memory or another process is told when one of the two is done; unless the "
                     "other waits for that, the race is real");
        break;
    case BY_GATE:
        finding_downgrade(
            finding, "one of the two is queued behind a wait whose other end the trace does not show; unless "
                     "that waits until the other is done, the race is real");
        break;
    case BY_ATOMICS:
        finding_downgrade(
            finding, "the code may use atomic or volatile accesses here, which share memory on purpose; if "
                     "it does not, the race is real");
        break;
    case BY_NOTHING:
    case BY_UNPROMISED_WAIT:
        break;
    }
}
