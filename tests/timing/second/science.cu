// nvcc: -O2 -arch=sm_90
// Finance, physics, imaging and clustering.
#include "../device.h"
#include "../host.h"

// European calls and puts.
KERNEL black_scholes(float2 *price, const float *spot, const float *strike, const float *years,
                     float rate, float vol, int n)
{
    int i = thread_index();
    if (i >= n)
        return;
    float s = spot[i], x = strike[i], t = years[i], spread = vol * sqrtf(t);
    float d1 = (logf(s / x) + (rate + 0.5f * vol * vol) * t) / spread, n1 = normcdff(d1),
          n2 = normcdff(d1 - spread), present = x * expf(-rate * t);
    price[i] = {s * n1 - present * n2, present * (1 - n2) - s * (1 - n1)};
}

// One path of an Asian option per thread: xorshift, then Box-Muller for two steps at a time.
KERNEL monte_carlo_asian(float *payoff, const uint32_t *seeds, float drift, float vol, int steps)
{
    uint32_t state = seeds[thread_index()];
    auto uniform = [&] {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        return ((state >> 8) + 1) * 0x1p-24f;
    };
    float s = 100, mean = 0;
    for (int i = 0; i < steps; i += 2) {
        float r = vol * sqrtf(-2 * logf(uniform())), x, y;
        sincospif(2 * uniform(), &y, &x);
        mean += s *= expf(drift + r * x);
        mean += s *= expf(drift + r * y);
    }
    mean = block_reduce<Sum, 128>(fmaxf(mean / steps - 100, 0));
    if (threadIdx.x == 0)
        payoff[blockIdx.x] = mean;
}

// A 7-point heat step; each thread marches along z with its column in registers.
KERNEL heat_3d(float *__restrict__ out, const float *__restrict__ in, int n, int depth)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y, plane = n * n;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1)
        return;
    int i = (blockIdx.z * depth + 1) * plane + y * n + x;
    float back = in[i - plane], here = in[i];
    for (int z = 0; z < depth; z++, i += plane) {
        float front = in[i + plane];
        out[i] =
            0.4f * here + 0.1f * (back + front + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
        back = here, here = front;
    }
}

// Lennard-Jones forces between all atoms of a cell, in double precision.
KERNEL lennard_jones_f64(double *force, const double *position)
{
    __shared__ double p[128][3];
    int t = threadIdx.x, i = thread_index();
    for (int d = 0; d < 3; d++)
        p[t][d] = position[3 * i + d];
    __syncthreads();
    double fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < 128; j++) {
        double dx = p[t][0] - p[j][0], dy = p[t][1] - p[j][1], dz = p[t][2] - p[j][2];
        double r2 = 1 / (dx * dx + dy * dy + dz * dz + 0.01), r6 = r2 * r2 * r2,
               f = r2 * r6 * (48 * r6 - 24);
        fx += f * dx, fy += f * dy, fz += f * dz;
    }
    force[3 * i] = fx, force[3 * i + 1] = fy, force[3 * i + 2] = fz;
}

// The non-uniform Fourier sum of MRI reconstruction, its samples in constant memory.
constexpr int SAMPLES = 384;
__constant__ float4 k_space[SAMPLES];
KERNEL mri_fourier_sum(float2 *q, const float *x, const float *y, const float *z)
{
    int i = thread_index();
    float px = x[i], py = y[i], pz = z[i], re = 0, im = 0;
#pragma unroll 4
    for (int j = 0; j < SAMPLES; j++) {
        float4 k = k_space[j];
        float phase = 6.2831853f * (k.x * px + k.y * py + k.z * pz);
        re += k.w * __cosf(phase), im += k.w * __sinf(phase);
    }
    q[i] = {re, im};
}

// The nearest of the centres to each point of 16 dimensions.
KERNEL kmeans_assign(int *label, const float *points, const float *centres, int n, int k)
{
    extern __shared__ __align__(16) float c[];
    for (int j = threadIdx.x; j < 16 * k; j += blockDim.x)
        c[j] = centres[j];
    __syncthreads();
    int i = thread_index(), best = 0;
    if (i >= n)
        return;
    float p[16], least = INFINITY;
    for (int d = 0; d < 16; d++)
        p[d] = points[d * n + i];
    for (int j = 0; j < k; j++) {
        float s = 0;
        for (int d = 0; d < 16; d++)
            s += (p[d] - c[j * 16 + d]) * (p[d] - c[j * 16 + d]);
        if (s < least)
            least = s, best = j;
    }
    label[i] = best;
}

// Radix-2 Stockham transforms of 1024 points, one per block.
KERNEL fft_shared(float2 *out, const float2 *in)
{
    __shared__ float2 s[2][1024];
    int t = threadIdx.x, base = blockIdx.x * 1024;
    s[0][t] = in[base + t], s[0][t + 512] = in[base + t + 512];
    for (int stage = 0; stage < 10; stage++) {
        __syncthreads();
        int span = 1 << stage, k = t & (span - 1), to = 2 * t - k;
        float2 a = s[stage & 1][t], b = s[stage & 1][t + 512], w;
        __sincosf(-3.14159265f * k / span, &w.y, &w.x);
        b = {b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x};
        s[~stage & 1][to] = {a.x + b.x, a.y + b.y},
                   s[~stage & 1][to + span] = {a.x - b.x, a.y - b.y};
    }
    __syncthreads();
    out[base + t] = s[0][t], out[base + t + 512] = s[0][t + 512];
}

// One tridiagonal system per thread, the forward sweep kept in local arrays.
KERNEL thomas_solve(float *x, const float *diagonal, const float *rhs, int systems, int n)
{
    int s = thread_index();
    float c[128], d[128], pc = 0, pd = 0;
    for (int i = 0; i < n; i++) {
        float pivot = diagonal[i * systems + s] + pc;
        c[i] = pc = -1 / pivot, d[i] = pd = (rhs[i * systems + s] + pd) / pivot;
    }
    float next = 0;
    for (int i = n - 1; i >= 0; i--)
        x[i * systems + s] = next = d[i] - c[i] * next;
}

// An Euler step on an array of structures.
struct Particle {
    float position[3], velocity[3], mass, charge, age;
};
KERNEL particles_aos(Particle *all, float3 field, float dt, int n)
{
    int i = thread_index();
    if (i >= n)
        return;
    Particle &p = all[i];
    float push = p.charge / p.mass * dt, e[3] = {field.x, field.y, field.z};
    for (int d = 0; d < 3; d++)
        p.position[d] += dt * (p.velocity[d] += push * e[d]);
    p.age += dt;
}

// A Gaussian kernel density estimate at one point per thread.
KERNEL kernel_density(float *density, const float *at, const float *samples, int n, float sharpness)
{
    __shared__ __align__(16) float tile[128];
    float x = at[thread_index()] * sharpness, sum = 0;
    for (int first = 0; first < n; first += 128) {
        tile[threadIdx.x] = samples[first + threadIdx.x] * sharpness;
        __syncthreads();
#pragma unroll 16
        for (int j = 0; j < 128; j++)
            sum += fast_exp2((x - tile[j]) * (tile[j] - x));
        __syncthreads();
    }
    density[thread_index()] = sum / n;
}

int main()
{
    seed = 0x3e97c0f3u;
    {
        const int n = 2000000;
        Buf<float> spot(n, between(5, 30)), strike(n, between(1, 100)),
            years(n, between(0.25f, 10)), price(2 * n);
        black_scholes<<<(n + 127) / 128, 128>>>((float2 *)price.d, spot.d, strike.d, years.d, 0.02f,
                                                0.3f, n);
        price.done("black_scholes");
    }
    {
        const int blocks = 1024;
        Buf<uint32_t> seeds(blocks * 128, rnd);
        Buf<float> payoff(blocks);
        monte_carlo_asian<<<blocks, 128>>>(payoff.d, seeds.d, 1e-4f, 0.025f, 64);
        payoff.done("monte_carlo_asian");
    }
    {
        const int n = 256, cells = n * n * (192 + 2);
        Buf<float> in(cells, sym), out(cells, zero<float>);
        heat_3d<<<dim3(n / 32, n / 8, 6), dim3(32, 8)>>>(out.d, in.d, n, 32);
        out.done("heat_3d");
    }
    {
        const int cells = 720;
        Buf<double> position(cells * 128 * 3, between(0, 6)), force(cells * 128 * 3);
        lennard_jones_f64<<<cells, 128>>>(force.d, position.d);
        force.done("lennard_jones_f64");
    }
    {
        const int n = 48 * 48 * 48;
        Buf<float> k(4 * SAMPLES, sym), x(n, sym), y(n, sym), z(n, sym), q(2 * n);
        CK(cudaMemcpyToSymbol(k_space, k.h.data(), sizeof k_space));
        mri_fourier_sum<<<n / 256, 256>>>((float2 *)q.d, x.d, y.d, z.d);
        q.done("mri_fourier_sum");
    }
    {
        const int n = 200000, k = 64;
        Buf<float> points(16 * n, sym), centres(16 * k, sym);
        Buf<int> label(n);
        kmeans_assign<<<(n + 255) / 256, 256, 64 * k>>>(label.d, points.d, centres.d, n, k);
        label.done("kmeans_assign");
    }
    {
        const int batch = 2048;
        Buf<float> in(batch * 2048, sym), out(batch * 2048);
        fft_shared<<<batch, 512>>>((float2 *)out.d, (float2 *)in.d);
        verify("fft_shared", out, 2048, 1e-3, [&](int i, int j) {
            double s = 0;
            for (int e = 0; e < 2048; e++)
                s += in.h[i * 2048 + e] *
                     cos(M_PI / 2 * (e % 2 - j % 2) - M_PI / 512 * (e / 2) * (j / 2));
            return s;
        });
    }
    {
        const int systems = 8192, n = 128;
        Buf<float> diagonal(systems * n, between(2.5f, 4)), rhs(systems * n, sym), x(systems * n);
        thomas_solve<<<systems / 64, 64>>>(x.d, diagonal.d, rhs.d, systems, n);
        x.done("thomas_solve");
    }
    {
        const int n = 1000000;
        Buf<float> all(9 * n, between(0.5f, 2));
        particles_aos<<<(n + 255) / 256, 256>>>((Particle *)all.d, {0.1f, -0.3f, 0.7f}, 0.01f, n);
        all.done("particles_aos");
    }
    {
        const int points = 1000 * 128, n = 640;
        Buf<float> at(points, sym), samples(n, sym), density(points);
        kernel_density<<<points / 128, 128>>>(density.d, at.d, samples.d, n, 3.5f);
        density.done("kernel_density");
    }
}
