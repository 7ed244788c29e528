package io.tiercel.internal.client;

/** Rejects options that conflict, with an error that names them and the reason. */
record OptionConflicts(CacheOptions<?, ?> options) {

    void checkOptions() {
        checkLifetimes();
        checkStorage();
        boolean lacksLoader = options.getLoadSource() == null;
        if (options.pinned != null) {
            rejectIf(lacksLoader, "pinned(...) reloads keys; give it loader(...) or bulkLoader(...)");
            rejectIf(
                    options.ttl != null && options.pinned.period().compareTo(options.ttl) >= 0,
                    "the period of pinned(...) must be shorter than ttl(...)");
        }
        if (options.audit != null) {
            rejectIf(lacksLoader, "audit(...) reloads keys; give it loader(...) or bulkLoader(...)");
            rejectIf(
                    options.slidingLimit != null,
                    "the reads of audit(...) would keep sliding() entries alive; keep one");
        }
        if (options.strong) {
            checkStrong();
        }
    }

    private void checkLifetimes() {
        boolean hasTtl = options.ttl != null;
        rejectIf(!hasTtl && options.ttlFrom == null, "it has no TTL; call ttl(Duration) or ttlFrom(Function)");
        rejectIf(hasTtl && options.ttlFrom != null, "ttl(...) and ttlFrom(...) both set the TTL; keep one");
        if (options.slidingLimit != null) {
            rejectIf(options.ttl == null, "sliding() restarts a fixed TTL; use ttl(...) instead of ttlFrom(...)");
            rejectIf(
                    servesStaleValues(),
                    "sliding() entries end when idle, so staleFor(...) and staleOnError(...) do not apply; drop them");
        }
    }

    private void checkStorage() {
        rejectIf(
                options.localSize != null && options.localBytes != null,
                "localSize(...) and localBytes(...) both bound L1; keep one");
        rejectIf(
                options.codec != null && options.objectMapper != null,
                "codec(...) replaces JSON, so objectMapper(...) does nothing; keep one");
        if (options.writeBehind != null) {
            rejectIf(options.writer != null, "writer(...) and writeBehind(...) both take its puts; keep one");
            rejectIf(
                    options.keyMapper != null,
                    "writeBehind(...) must read keys back from their ids, which keyMapper(...) prevents; use a record as the key");
            rejectIf(
                    options.bloom != null,
                    "a Bloom filter built from the database would hide rows that writeBehind(...) has not written yet; keep one");
        }
    }

    private void checkStrong() {
        rejectIf(
                servesStaleValues() || options.fallback != null,
                "strong() returns only current values; drop staleFor(...), staleOnError(...) and fallback(...)");
        rejectIf(
                options.localBytes != null || (options.localSize != null && options.localSize > 0),
                "strong() has no L1; drop localSize(...) and localBytes(...)");
        rejectIf(
                options.writeBehind != null,
                "strong() needs each write in the database at once; use writer(...) instead of writeBehind(...)");
        rejectIf(
                options.bloom != null || options.slidingLimit != null,
                "strong() cannot be combined with a Bloom filter or sliding()");
    }

    private boolean servesStaleValues() {
        return !options.staleFor.isZero() || !options.staleOnError.isZero();
    }

    private void rejectIf(boolean conflict, String problem) {
        if (conflict) {
            throw options.checks.rejectArgument(problem);
        }
    }
}
