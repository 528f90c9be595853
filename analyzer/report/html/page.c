#include "analyzer/report/html/page.h"

#include "analyzer/report/html/data.h"
#include "analyzer/report/json_text.h"

/* From assets.S. */
extern const char page_body[], page_style[], page_script[];

/* As a Content-Security-Policy names it. */
static char *hash_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;

    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

void report_write_html(const struct report *report, FILE *out)
{
    g_autofree char *style_hash = hash_of(page_style);
    g_autofree char *script_hash = hash_of(page_script);
    json_t *data = page_data(report);

    fprintf(out,
            "<!DOCTYPE html>\n"
            "<html lang=\"en\">\n"
            "<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri 'none'; "
            "form-action 'none'; img-src data:; style-src 'sha256-%s'; script-src 'sha256-%s'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>cudatrace report</title>\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<style>%s</style>\n"
            "%s"
            "<script type=\"application/json\" id=\"data\">",
            style_hash, script_hash, page_style, page_body);
    write_json_in_html(data, out);
    fprintf(out, "</script>\n<script type=\"module\">%s</script>\n</html>\n", page_script);
    json_decref(data);
}
