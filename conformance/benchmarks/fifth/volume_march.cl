// Rays cross a volume of bytes, with trilinear samples, until they are opaque.
//> large w=256
//> small w=32
//> launch w w local 8 8
//> in uchar 64*64*64 0 256
//> out uint w*w
//> tolerance 0 0.02
float voxel(global const uchar *volume, int3 at) { return volume[(at.z * 64 + at.y) * 64 + at.x] / 255.0f; }

kernel void k(global const uchar *volume, global uint *picture) {
    float2 uv = (float2)(get_global_id(0), get_global_id(1)) / get_global_size(0);
    float3 at = (float3)(16 + 30 * uv, 0), step = normalize((float3)(uv - 0.5f, 1));
    float4 colour = 0;
    while (all(at >= 0) && all(at < 63) && colour.w < 0.95f) {
        int3 c = convert_int3(at);
        float3 f = at - convert_float3(c);
        float near = mix(mix(voxel(volume, c), voxel(volume, c + (int3)(1, 0, 0)), f.x),
                         mix(voxel(volume, c + (int3)(0, 1, 0)), voxel(volume, c + (int3)(1, 1, 0)), f.x), f.y);
        float far = mix(mix(voxel(volume, c + (int3)(0, 0, 1)), voxel(volume, c + (int3)(1, 0, 1)), f.x),
                        mix(voxel(volume, c + (int3)(0, 1, 1)), voxel(volume, c + 1), f.x), f.y);
        float density = mix(near, far, f.z);
        colour += (1 - colour.w) * 0.1f * density * (float4)(density, 1 - density, 0.5f, 1);
        at += step;
    }
    picture[get_global_id(1) * get_global_size(0) + get_global_id(0)] = as_uint(convert_uchar4_sat(colour * 255));
}
