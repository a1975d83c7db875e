#include "coordinator/http/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

enum { VALID_DAYS = 3650, BACKDATED_SECONDS = 24 * 3600 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_EXTENSION, X509_EXTENSION_free)

static X509 *load(const char *path) {
    g_autoptr(BIO) file = BIO_new_file(path, "r");
    return file ? PEM_read_bio_X509(file, nullptr, nullptr, nullptr) : nullptr;
}

static char *text_of(BIO *memory) {
    char *text = nullptr;
    long size = BIO_get_mem_data(memory, &text);
    return g_strndup(text, (size_t)size);
}

char *certificate_read(const char *path, GError **error) {
    g_autoptr(X509) certificate = load(path);
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    if (!certificate || !PEM_write_bio_X509(pem, certificate)) {
        error_set(error, ERROR_BAD_INPUT, "cannot read a PEM certificate from %s", path);
        return nullptr;
    }
    return text_of(pem);
}

static bool is_good_for(X509 *certificate, const char *const *names) {
    bool good = X509_cmp_current_time(X509_get0_notAfter(certificate)) > 0;
    for (; good && *names; names++) {
        good = g_hostname_is_ip_address(*names)
                   ? X509_check_ip_asc(certificate, *names, 0) == 1
                   : X509_check_host(certificate, *names, 0, 0, nullptr) == 1;
    }
    return good;
}

static void list_names(GString *list, const char *const *names) {
    for (; *names; names++) {
        g_string_append_printf(list, "%s%s:%s", list->len > 0 ? "," : "",
                               g_hostname_is_ip_address(*names) ? "IP" : "DNS", *names);
    }
}

static bool extend(X509 *certificate, int name, const char *value) {
    g_autoptr(X509_EXTENSION) extension = X509V3_EXT_conf_nid(nullptr, nullptr, name, value);
    return extension && X509_add_ext(certificate, extension, -1);
}

/* It is no authority, so whoever trusts it trusts this one server and nothing else. */
static bool fill_in(X509 *certificate, EVP_PKEY *key, const char *names) {
    X509_NAME *subject = X509_get_subject_name(certificate);
    return X509_set_version(certificate, X509_VERSION_3) &&
           ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), g_get_real_time()) &&
           X509_gmtime_adj(X509_getm_notBefore(certificate), -BACKDATED_SECONDS) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, nullptr) &&
           X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC,
                                      (const unsigned char *)"Ulam coordinator", -1, -1, 0) &&
           X509_set_issuer_name(certificate, subject) && X509_set_pubkey(certificate, key) &&
           extend(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
           extend(certificate, NID_ext_key_usage, "serverAuth") &&
           extend(certificate, NID_subject_alt_name, names) &&
           X509_sign(certificate, key, EVP_sha256());
}

bool certificate_ensure(const char *path, const char *const *names, const char *const *more_names,
                        GError **error) {
    g_autoptr(X509) old = load(path);
    if (old && is_good_for(old, names)) {
        return true;
    }
    g_autoptr(GString) list = g_string_new(nullptr);
    list_names(list, names);
    list_names(list, more_names);
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = X509_new();
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    if (!key || !fill_in(certificate, key, list->str) || !PEM_write_bio_X509(pem, certificate) ||
        !PEM_write_bio_PrivateKey(pem, key, nullptr, nullptr, 0, nullptr, nullptr)) {
        return error_set(error, ERROR_FAILED, "cannot make a certificate for %s", list->str);
    }
    g_info("made a TLS certificate for %s", list->str);
    g_autofree char *text = text_of(pem);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}
