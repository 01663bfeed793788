// Radio astronomy: sums the channels of a spectrogram, each delayed by an amount that depends on the trial.
//> large samples=4096 trials=64 channels=128
//> small samples=256 trials=8 channels=32
//> launch samples trials local 64 4
//> in uchar channels*samples+channels*512 0 256
//> in float channels 0 7
//> out float samples*trials
//> value int channels
//> value int samples+512
kernel void k(global const uchar *power, constant float *delays, global float *series, int channels, int pitch) {
    int t = get_global_id(0), trial = get_global_id(1);
    float sum = 0;
    for (int c = 0; c < channels; c++) sum += power[c * pitch + t + (int)(trial * delays[c])];
    series[trial * get_global_size(0) + t] = sum;
}
