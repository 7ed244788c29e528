package io.tiercel.reading;

import io.tiercel.api.Action;
import io.tiercel.api.Codec;
import io.tiercel.api.Codecs;

/** Strings as UTF-8, with a hook that runs before each value is encoded or decoded. */
record HookedCodec(Action hook) implements Codec<String> {
    @Override
    public byte[] encode(String value) throws Exception {
        hook.run();
        return Codecs.strings().encode(value);
    }

    @Override
    public String decode(byte[] bytes, int offset, int length) throws Exception {
        hook.run();
        return Codecs.strings().decode(bytes, offset, length);
    }
}
